"""The engine's side of UCI."""

import dataclasses
import functools
import re
import threading
import time
from collections.abc import Iterable
from typing import Any, TextIO

import chess

from arena.agents.agent import Agent, ForfeitError
from arena.agents.clock import Limits, Reading
from arena.agents.registry import Entrant
from arena.api.serving.thinker import Thinker
from arena.games import centipawns
from arena.games.chess import bridge
from arena.games.chess.rules import START, Chess
from arena.games.errors import InputError
from arena.games.position import Position

_OVERHEAD = 0.005
"""Seconds of a fixed time for a move that are left for reading and answering."""


class UciServer:
    """It searches in a thread of its own, so that it still hears `stop` and `isready`."""

    def __init__(self, game: Chess, entrant: Entrant, replies: TextIO) -> None:
        self._game, self._entrant, self._replies = game, entrant, replies
        self._thinker = Thinker(game, entrant.agent)
        self._search: threading.Thread | None = None
        self._stop, self._is_endless = threading.Event(), False
        self._budgeted = functools.lru_cache(4)(self._with_budget)
        self._board: chess.Board | None = bridge.read_fen(game.fen)
        self._position = Position(game)

    def run(self, lines: Iterable[str]) -> None:
        for line in lines:
            command, _, rest = " ".join(line.split()).partition(" ")
            if command == "quit":
                self._stop.set()
                return
            try:
                self._obey(command, rest)
            except (InputError, ValueError) as error:
                self._say(f"info string {error}")

    def close(self) -> None:
        self._finish()
        self._thinker.close()

    def _obey(self, command: str, rest: str) -> None:
        if command == "uci":
            self._say(
                f"id name Arena {self._entrant.name}", "id author the Arena developers", "uciok"
            )
        elif command == "isready":
            self._thinker.warm_up()
            self._say("readyok")
        elif command in ("stop", "ponderhit"):
            self._stop.set()
        elif command == "position":
            self._finish()
            self._set_up(rest)
        elif command == "go":
            self._finish()
            self._thinker.warm_up()
            self._is_endless = bool({"infinite", "ponder"} & set(rest.split()))
            self._stop.clear()
            self._search = threading.Thread(target=self._go, args=(rest,))
            self._search.start()

    def _finish(self) -> None:
        if self._is_endless:
            self._stop.set()
        if self._search:
            self._search.join()

    def _set_up(self, text: str) -> None:
        """A game that goes on is only brought up to date, as the rules are slow in Python."""
        (start, _, moves), board, self._board = text.partition("moves"), self._board, None
        root = bridge.read_fen(START if start.strip() == "startpos" else start.removeprefix("fen"))
        words, known = moves.split(), [move.uci() for move in board.move_stack] if board else []
        if not board or board.root().fen() != root.fen() or words[: len(known)] != known:
            board, known, self._position = root, [], Position(self._game, 0, root.fen())
            self._play_on(board)
        for word in words[len(known) :]:
            if not (move := board.parse_uci(word)):
                raise InputError("null moves are not played")
            self._position.replay(bridge.action_of(board, move))
            board.push(move)
            self._play_on(board)
        self._board = board

    def _play_on(self, board: chess.Board) -> None:
        """Other programs may go on past a draw that nobody has claimed."""
        if self._position.is_over:
            self._position = Position(self._game, 0, f"{board.epd()} 0 {board.fullmove_number}")

    def _go(self, text: str) -> None:
        board, start = self._board, time.perf_counter()
        move = next(iter(board.legal_moves), None) if board else None
        if board and not self._position.is_over:
            numbers = {k: int(v) for k, v in re.findall(r"([a-z]+) (-?\d{1,15})\b", text)}
            limits = self._limits(board, numbers)
            is_timed = bool(self._is_endless or limits.clock or limits.seconds)
            agent = self._budgeted(is_timed, numbers.get("depth"), numbers.get("nodes"))
            try:
                thought = self._thinker.think(self._position, limits, agent)
            except ForfeitError as error:
                self._say(f"info string {error}")
                move = None
            else:
                move = bridge.move_of(board, thought.action)
                score = (
                    ""
                    if thought.value is None
                    else f" score cp {centipawns.scores_of(thought.value):z.0f}"
                )
                spent = round(1000 * (time.perf_counter() - start))
                self._say(
                    f"info depth 1{score} nodes {thought.simulations or 1} time {spent} pv {move}"
                )
        if self._is_endless:
            self._stop.wait()
        self._say(f"bestmove {move or '0000'}")

    def _limits(self, board: chess.Board, numbers: dict[str, int]) -> Limits:
        own, other = "wb" if board.turn else "bw"
        clock = seconds = None
        if f"{own}time" in numbers:
            left, theirs = numbers[f"{own}time"] / 1000, numbers.get(f"{other}time", 0) / 1000
            increment, to_go = numbers.get(f"{own}inc", 0) / 1000, numbers.get("movestogo", 0)
            clock = Reading(left, theirs, increment, max(0, to_go), len(board.move_stack) // 2)
        if "movetime" in numbers:
            seconds = max(1e-6, numbers["movetime"] / 1000 - _OVERHEAD)
        return Limits(clock, seconds, self._stop)

    def _with_budget(self, is_timed: bool, depth: int | None, nodes: int | None) -> Agent:
        """`depth` and `nodes` set the options of those names, or `sims`, if the agent has them."""
        agent: Any = self._entrant.agent
        asked = {"depth": depth and min(depth, 200), "nodes": nodes, "sims": nodes}
        changes = {name: max(1, n) for name, n in asked.items() if n and hasattr(agent, name)}
        agent = dataclasses.replace(agent, **changes) if changes else agent
        return agent.clocked() if is_timed else agent  # type: ignore[no-any-return]

    def _say(self, *lines: str) -> None:
        self._replies.write("".join(f"{line}\n" for line in lines))
        self._replies.flush()
