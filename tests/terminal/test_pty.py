"""The real command in a pseudo-terminal, read through an emulator."""

import contextlib
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios

import pyte
import pytest

from harness import BOTS, COMMAND, stored, wait_for

PLAY = "play", "tic_tac_toe", f"{BOTS}:Chatty,name=first", "--out", "games.db"


class Terminal:
    def __init__(self, *arguments, **variables):
        self.ours, self.theirs = pty.openpty()
        fcntl.ioctl(self.theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        self.modes, self.bytes, self.screen = (
            termios.tcgetattr(self.theirs),
            b"",
            pyte.Screen(80, 24),
        )
        self.stream = pyte.ByteStream(self.screen)
        inherited = {
            k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS", "LINES")
        }
        environment = inherited | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"} | variables
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        self.process = subprocess.Popen([*COMMAND, *arguments], env=environment, **streams)

    def read(self):
        while select.select([self.ours], [], [], 0.02)[0]:
            self.bytes += (data := os.read(self.ours, 65536))
            self.stream.feed(data)
        return "\n".join(self.screen.display)

    def expect(self, pattern):
        wait_for(lambda: re.search(pattern, self.read(), re.S))

    def send(self, keys):
        os.write(self.ours, keys.encode())

    def leave(self, key):
        self.send(key)
        wait_for(lambda: self.read() and self.process.poll() is not None, 5)
        self.read()
        assert self.process.returncode == 0 and termios.tcgetattr(self.theirs) == self.modes
        for mode in (b"1049", b"1000"):  # The second screen, and the mouse.
            assert self.bytes.rfind(b"?%sl" % mode) > self.bytes.rfind(b"?%sh" % mode) > 0

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)
        os.close(self.theirs)


@pytest.mark.parametrize("key", ["\x03", "\x04"])
def test_a_game_is_left_and_finished_later(key):
    with contextlib.closing(Terminal(*PLAY)) as terminal:
        terminal.expect("Your move")
        terminal.send("b2\r")
        terminal.expect("2 +O +a1.*Your move")
        assert b"let me think" not in terminal.bytes
        terminal.leave(key)
        assert b"let me think" in terminal.bytes
        assert b"Go on with: arena play tic_tac_toe human" in terminal.bytes
    with contextlib.closing(Terminal(*PLAY)) as terminal:
        terminal.expect("2 +O +a1.*Your move")
        row, line = next(
            (i, x) for i, x in enumerate(terminal.screen.display) if re.search("a +b +c", x)
        )
        place = f"{line.index('c') + 1};{row + 3}"
        terminal.send(f"\x1b[<0;{place}M\x1b[<0;{place}m")
        terminal.expect("3 +X +c1.*4 +O +b1.*Your move")
        terminal.send("a3\r")
        terminal.expect(r"human \(seat 0\) wins")
        terminal.leave(key)
    assert [game.moves for game in stored("games.db")] == [["b2", "a1", "c1", "b1", "a3"]]


def test_no_colour_and_no_unicode():
    with contextlib.closing(Terminal("play", "othello", NO_COLOR="1", LC_ALL="C")) as terminal:
        terminal.expect(r"o +x.*x +o.*Your move")
        terminal.leave("\x03")  # While it compiles, if the cache is cold.
    assert terminal.bytes.isascii() and not re.search(rb"[34]8;[25];", terminal.bytes)


def test_ctrl_c_does_not_wait_for_an_agent():
    with contextlib.closing(
        Terminal("play", "connect_four", "mcts:seconds=100", "--seat", "1")
    ) as t:
        t.expect("Thinking")
        t.leave("\x03")
