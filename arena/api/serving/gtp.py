"""The engine's side of GTP, version 2."""

import importlib.metadata
import re
from collections.abc import Iterable
from typing import TextIO

from arena.agents.agent import ForfeitError
from arena.agents.clock import Limits, Reading
from arena.agents.registry import Entrant
from arena.api.serving.thinker import Thinker
from arena.games.board import counting
from arena.games.board.go import Go
from arena.games.errors import InputError
from arena.games.position import Position

_COMMANDS = (
    "protocol_version", "name", "version", "known_command", "list_commands", "quit", "boardsize",
    "clear_board", "komi", "play", "genmove", "kgs-genmove_cleanup", "undo", "showboard",
    "final_score", "final_status_list", "time_settings", "time_left", "set_free_handicap",
)  # fmt: skip
_SEATS = {"b": 0, "black": 0, "w": 1, "white": 1}


class GtpServer:
    """GTP lets either colour move at any time, so only stones are kept, and passes are implied."""

    def __init__(self, game: Go, entrant: Entrant, replies: TextIO) -> None:
        self._entrant, self._replies, self._clocked = entrant, replies, entrant.agent.clocked()
        self._game, self._thinker = game, Thinker(game, entrant.agent)
        self._position = Position(game)
        self._moves: list[tuple[int, int]] = []
        self._clocks: dict[int, Reading] = {}

    def run(self, lines: Iterable[str]) -> None:
        for line in lines:
            if not (words := line.partition("#")[0].split()):
                continue
            number = words.pop(0) if words[0].isdecimal() else ""
            try:
                reply = f"={number} {self._obey(*words)}"
            except InputError as error:
                reply = f"?{number} {error}"
            except (ValueError, TypeError, KeyError):
                reply = f"?{number} syntax error"
            self._replies.write(f"{reply}\n\n")
            self._replies.flush()
            if words == ["quit"]:
                return

    def close(self) -> None:
        self._thinker.close()

    def _obey(self, command: str, *arguments: str) -> str:
        if command not in _COMMANDS:
            raise InputError("unknown command")
        match command, *arguments:
            case ("protocol_version",):
                return "2"
            case ("name",):
                return f"Arena {self._entrant.name}"
            case ("version",):
                return importlib.metadata.version("selfplay-arena")
            case "known_command", name:
                return str(name in _COMMANDS).lower()
            case ("list_commands",):
                return "\n".join(_COMMANDS)
            case "genmove" | "kgs-genmove_cleanup", colour:
                return self._generate(_SEATS[colour.lower()])
            case ("showboard",):
                return "\n" + self._position.text(0)
            case ("final_score",):
                game, state = self._game, self._position.state
                return game.score(counting.counted(game, state, counting.settled(game, state)))
            case "final_status_list", status:
                return self._with_status(status.lower())
        self._change(command, *arguments)
        return ""

    def _with_status(self, status: str) -> str:
        """A chain a line. Stones in seki are listed as alive."""
        game, state = self._game, self._position.state
        dead, lists = counting.settled(game, state), {"alive": [], "dead": [], "seki": list[str]()}
        for chain in counting.chains(game, state):
            lists["dead" if chain <= dead else "alive"].append(counting.names(game, chain))
        return "\n".join(lists[status])

    def _change(self, command: str, *arguments: str) -> None:
        match command, *arguments:
            case "boardsize", size:
                self._use(int(size), self._game.white_gets, [])
            case ("clear_board",):
                self._use(self._game.rows, self._game.white_gets, [])
            case "komi", komi:
                self._use(self._game.rows, float(komi), self._moves)
            case "play", colour, vertex:
                self._play(_SEATS[colour.lower()], vertex)
            case "set_free_handicap", *vertices:
                for vertex in vertices:
                    self._play(0, vertex)
            case ("undo",):
                if not self._moves:
                    raise InputError("cannot undo")
                self._use(self._game.rows, self._game.white_gets, self._moves[:-1])
            case "time_settings", main, period, stones:
                is_untimed = float(period) > 0 and not int(stones)
                first = _reading(float(main) or float(period), 0 if float(main) else int(stones))
                self._clocks = {} if is_untimed or not first.own else {0: first, 1: first}
            case "time_left", colour, seconds, stones:
                self._clocks[_SEATS[colour.lower()]] = _reading(float(seconds), int(stones))
            case _ if command != "quit":
                raise ValueError

    def _use(self, size: int, komi: float, moves: list[tuple[int, int]]) -> None:
        if not 5 <= size <= 19 or not abs(komi) <= 361:
            raise InputError("unacceptable size" if abs(komi) <= 361 else "syntax error")
        if (size, komi) != (self._game.rows, self._game.white_gets):
            if self._entrant.agent.refusal(game := Go(size=size, komi=komi)):
                raise InputError("unacceptable size")
            self._thinker.close()
            self._game, self._thinker = game, Thinker(game, self._entrant.agent)
        self._thinker.warm_up()
        self._position, self._moves = Position(self._game), []
        for seat, action in moves:
            self._play(seat, self._game.action_name(action))

    def _turned(self, seat: int) -> Position:
        position = self._position.copy()
        if position.seat == 1 - seat:
            position.replay(self._game.pass_action)
        return position

    def _play(self, seat: int, vertex: str) -> None:
        if vertex.lower() == "pass":
            self._moves.append((seat, self._game.pass_action))
            return
        if not re.fullmatch(r"[a-zA-Z]\d+", vertex):
            raise ValueError
        position = self._turned(seat)
        try:
            position.replay(position.parse(vertex))
        except InputError:
            raise InputError("illegal move") from None
        self._position = position
        self._moves.append((seat, position.history[-1]))

    def _generate(self, seat: int) -> str:
        if (position := self._turned(seat)).is_over:
            return "pass"
        clock = self._clocks.get(seat)
        clock = clock and clock._replace(moves_made=len(self._moves) // 2)
        try:
            thought = self._thinker.think(position, Limits(clock), self._clocked if clock else None)
        except ForfeitError:
            return "resign"
        self._play(seat, vertex := self._game.action_name(thought.action))
        return vertex


def _reading(seconds: float, stones: int) -> Reading:
    return Reading(seconds, seconds, 0.0, max(0, stones))
