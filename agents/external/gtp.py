"""The host of a GTP engine."""

import contextlib
import math
import subprocess
import time
from multiprocessing.connection import Connection

from arena.agents.external.messages import Answer, Launch, NewGame, Think
from arena.agents.external.remote import Failure
from arena.games.board.go import Go

_LONGEST_REPLY = 1 << 16
_CLEANING_UP = "kgs-genmove_cleanup"
"""Like genmove, but it takes dead stones before it passes. Area scoring counts those left."""


class _EngineError(Exception):
    pass


class _Host:
    def __init__(self, launch: Launch) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self._engine = subprocess.Popen(
            launch.command, cwd=launch.folder, stdin=pipe, stdout=pipe, stderr=nowhere
        )
        self._known = set(self._say("list_commands", needed=False).split())
        for name, value in launch.options.items():
            self._say(f"{name} {value}")
        self._names: list[str] = []
        self._told = 0

    def begin(self, game: NewGame) -> None:
        size, komi = game.start.split()
        rules = Go(size=int(size))
        self._names, self._told = [rules.action_name(a) for a in range(rules.actions)], 0
        for command in (f"boardsize {size}", "clear_board", f"komi {komi}"):
            self._say(command)
        # GTP counts whole seconds and knows no increment, which reaches it through `time_left`.
        if (clock := game.clock) and not clock.moves_to_go:
            self._say(f"time_settings {math.ceil(clock.own)} 0 0", needed=False)
        elif clock:
            self._say(f"time_settings 0 {math.ceil(clock.own)} {clock.moves_to_go}", needed=False)
        elif game.seconds:
            self._say(f"time_settings 0 {math.ceil(game.seconds)} 1", needed=False)

    def think(self, request: Think) -> Answer | Failure:
        for ply in range(self._told, len(request.history)):
            self._say(f"play {'bw'[ply % 2]} {self._names[request.history[ply]]}")
        colour, self._told = "bw"[len(request.history) % 2], len(request.history) + 1
        if clock := request.clock:
            self._say(f"time_left {colour} {int(clock.own)} {clock.moves_to_go}", needed=False)
        start = time.perf_counter()
        reply = self._say(f"{_CLEANING_UP if _CLEANING_UP in self._known else 'genmove'} {colour}")
        seconds, move = time.perf_counter() - start, reply.upper().replace("PASS", "pass")
        if move in self._names:
            return Answer(self._names.index(move), seconds)
        return Answer(None, seconds) if move == "RESIGN" else Failure(f"illegal move {reply!r:.40}")

    def _say(self, command: str, needed: bool = True) -> str:
        stdin, stdout = self._engine.stdin, self._engine.stdout
        assert stdin and stdout
        with contextlib.suppress(BrokenPipeError):  # The reply's absence will tell.
            stdin.write(f"{command}\n".encode())
            stdin.flush()
        reply = b""
        while line := stdout.readline(_LONGEST_REPLY):
            if reply and not line.strip():
                break
            if reply or line.startswith((b"=", b"?")):
                reply = (reply + line)[:_LONGEST_REPLY]
        else:
            raise _EngineError(f"exit: the engine ended (exit status {self._engine.wait()})")
        text = reply[1:].decode(errors="replace").strip()
        if needed and reply.startswith(b"?"):
            raise _EngineError(f"crash: it refused {command!r:.60} with {text!r:.100}")
        return text


def serve(connection: Connection) -> None:
    try:
        host = _Host(connection.recv())
        connection.send(None)
        while True:
            request = connection.recv()
            connection.send((host.begin if isinstance(request, NewGame) else host.think)(request))
    except _EngineError as error:
        connection.send(Failure(str(error)))
    except OSError as error:
        connection.send(Failure(f"crash: {error}"))
