"""fake_engine.py uci|gtp MANNER [NUMBER]: an engine that misbehaves on its second move of a game.

It starts a child of its own, and notes both process ids and all that it is told in its folder.
"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

protocol, manner, number = *sys.argv[1:3], float((sys.argv[3:] or [0])[0])
nowhere = subprocess.DEVNULL
helper = subprocess.Popen(["sleep", "600"], stdin=nowhere, stdout=nowhere, stderr=nowhere)
with Path("pids").open("a") as file:
    print(os.getpid(), helper.pid, file=file)


def say(text):
    print(text, flush=True)


def misbehave():
    """Gives a bad move, if that is its manner."""
    if manner == "crash":
        os._exit(3)
    while manner in ("hang", "flood", "babble"):
        Path("stuck").touch()
        time.sleep(600 * (manner == "hang"))
        sys.stdout.write("x" * 65536 if manner == "babble" else "info string \xff flood\n" * 1000)
    time.sleep(number * (manner == "slow"))
    return {"illegal": "a1a1x", "none": "(none)", "resign": "resign", "taken": "A1"}.get(manner)


def uci(lines):
    import chess

    for command, *words in lines:
        if command == "uci":
            say("option name Fast type check default true")
            say("option name Level type spin default 1 min 1 max 9\nuciok")
        elif command == "isready":
            say("readyok")
        elif command == "ucinewgame":
            moves = 0
        elif command == "position":
            board = chess.Board(" ".join(words[1:7])) if words[0] == "fen" else chess.Board()
            for move in words[words.index("moves") + 1 :] if "moves" in words else ():
                board.push_uci(move)
        elif command == "go":
            moves += 1
            if manner == "score":
                say(f"info depth 7 score cp {number:.0f}")
            if manner == "chatty":
                say(Path("chatter").read_text())
            move = random.Random(board.fen()).choice(list(board.legal_moves))
            say(f"bestmove {(moves == 2 and misbehave()) or move}")


def gtp(lines):
    """The file `replies` maps further commands, which it then lists, to its answers."""
    moves, replies = 0, json.loads(Path("replies").read_text()) if Path("replies").exists() else {}
    replies["list_commands"] = "= " + "\n".join(replies)
    for command, *_ in lines:
        moves = 0 if command == "clear_board" else moves + (command == "genmove")
        move = (misbehave() if moves == 2 else "a1" * (moves == 1)) if command == "genmove" else ""
        say(replies.get(command, f"= {move or 'pass' * (command == 'genmove')}") + "\n")


def heard():
    with Path("heard").open("a", buffering=1) as file:
        for line in sys.stdin:
            file.write(line)
            yield line.split()


{"uci": uci, "gtp": gtp}[protocol](heard())
