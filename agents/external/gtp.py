"""The host of a GTP engine."""

import contextlib
import json
import math
import subprocess
import time
from multiprocessing.connection import Connection
from typing import Any

from arena.agents.clock import Reading
from arena.agents.external.messages import Answer, Count, Launch, NewGame, Think
from arena.agents.external.remote import Failure
from arena.games.board.go import Go

_LONGEST_REPLY = 1 << 16
_CLEANING_UP = "kgs-genmove_cleanup"
"""Like genmove, but it takes dead stones before it passes, which leaves nothing to dispute."""
_EXACT_TIME = "kata-time_settings"
"""An engine that knows this reads fractions of a second, and increments. GTP itself has neither."""
_KATAGO_RULES = {
    "scoring": "AREA",
    "ko": "POSITIONAL",
    "suicide": False,
    "friendlyPassOk": False,
    "tax": "NONE",
    "hasButton": False,
    "whiteHandicapBonus": "0",
}
_RULES = {"kgs-rules": "chinese", "kata-set-rules": json.dumps(_KATAGO_RULES)}
"""The commands that set our rules, the more exact last."""


class _EngineError(Exception):
    pass


class _RefusalError(_EngineError):
    pass


class _Host:
    def __init__(self, launch: Launch) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self._engine = subprocess.Popen(
            launch.command, cwd=launch.folder, stdin=pipe, stdout=pipe, stderr=nowhere
        )
        self._known = set(self._say("list_commands", needed=False).split())
        for command, rules in _RULES.items():
            if command in self._known:
                self._say(f"{command} {rules}", needed=False)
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
        if game.seconds:
            self._set_move_time(game.seconds)
        elif clock := game.clock:
            self._set_clock(clock)

    def count(self, request: Count) -> str | None:
        if "final_status_list" not in self._known:
            return None
        self._tell(request.history)
        return self._say("final_status_list dead")

    def think(self, request: Think) -> Answer | Failure:
        self._tell(request.history)
        colour, self._told = "bw"[self._told % 2], self._told + 1
        left, stones = math.inf, 0
        if clock := request.clock:
            left, stones = clock.own, clock.moves_to_go
        if request.seconds:
            left, stones = min(left, request.seconds), 1
        if left < math.inf:
            self._say(f"time_left {colour} {self._time(left):g} {stones}", needed=False)
        start = time.perf_counter()
        reply = self._say(f"{_CLEANING_UP if _CLEANING_UP in self._known else 'genmove'} {colour}")
        seconds, move = time.perf_counter() - start, reply.upper().replace("PASS", "pass")
        if move in self._names:
            return Answer(self._names.index(move), seconds)
        return Answer(None, seconds) if move == "RESIGN" else Failure(f"illegal move {reply!r:.40}")

    def _tell(self, history: list[int]) -> None:
        for ply in range(self._told, len(history)):
            self._say(f"play {'bw'[ply % 2]} {self._names[history[ply]]}")
        self._told = len(history)

    def _time(self, seconds: float) -> float:
        """As much of them as the engine can be told."""
        return round(seconds, 3) if _EXACT_TIME in self._known else int(seconds)

    def _set_move_time(self, seconds: float) -> None:
        if self._time(seconds) != round(seconds, 3):
            raise _EngineError(f"unfit: takes only whole seconds, not seconds={seconds:g}")
        try:
            self._say(f"time_settings 0 {seconds:g} 1")
        except _RefusalError:
            raise _EngineError("unfit: refuses time_settings, so it takes no seconds") from None

    def _set_clock(self, clock: Reading) -> None:
        main = f"{self._time(clock.own) or 1:g}"  # 0 would mean no limit; `time_left` corrects it.
        if clock.moves_to_go:
            self._say(f"time_settings 0 {main} {clock.moves_to_go}", needed=False)
        elif _EXACT_TIME in self._known:
            self._say(f"{_EXACT_TIME} fischer {main} {clock.increment:g}", needed=False)
        else:
            self._say(f"time_settings {main} 0 0", needed=False)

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
            raise _RefusalError(f"crash: it refused {command!r:.60} with {text!r:.100}")
        return text


def serve(connection: Connection) -> None:
    try:
        host = _Host(connection.recv())
        connection.send(None)
        handlers: dict[type, Any] = {NewGame: host.begin, Think: host.think, Count: host.count}
        while True:
            request = connection.recv()
            connection.send(handlers[type(request)](request))
    except _EngineError as error:
        connection.send(Failure(str(error)))
    except OSError as error:
        connection.send(Failure(f"crash: {error}"))
