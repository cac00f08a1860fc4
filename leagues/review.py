"""Stored games played through again, and judged move by move."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from arena.agents.advice import Adviser, Opinion
from arena.agents.agent import ForfeitError
from arena.games.board.counting import dead_in
from arena.games.chronicle import Chronicle
from arena.games.errors import InputError
from arena.games.game import CHANCE, Game
from arena.games.position import Position
from arena.leagues.store import GameRecord

_BLUNDER = 0.25
"""Of the span of returns, given away by one move."""


@dataclass(frozen=True)
class Verdict:
    """On one move of a seat."""

    ply: int
    """Moves before it, chance's included."""
    seat: int
    move: str
    value: float
    """The return that the mover could expect before it."""
    best: str
    """The judge's own move."""
    loss: float
    """How much less the mover could expect after it."""
    blunder: bool


def moments(game: Game[Any], record: GameRecord, actions: Sequence[int]) -> Iterator[Chronicle]:
    """One chronicle, as it stands before each seat's move and at the end."""
    chronicle = Chronicle(game, record.seed, record.start)
    for action in actions:
        if action not in chronicle.position.legal_actions:
            raise InputError(f"move {len(chronicle.moves) + 1} of the stored game is illegal")
        if chronicle.position.seat != CHANCE:
            yield chronicle
        chronicle.add(action)
    chronicle.dead = dead_in(game, record.ending)
    yield chronicle


def is_duel(game: Game[Any]) -> bool:
    """Whether what one side gains the other loses, as far as the traits tell."""
    low, high = game.return_range
    return game.sides == 2 and not game.unlike_roles and (not game.scored or low == -high)


def worth(game: Game[Any], value: float, mover: int, seat: int) -> float | None:
    """What the mover's value means for the seat, if that follows."""
    if game.team_of[mover] == game.team_of[seat]:
        return value
    total = 0.0 if game.scored else sum(game.return_range)
    return total - value if is_duel(game) else None


def judge(
    game: Game[Any], adviser: Adviser, record: GameRecord, actions: Sequence[int]
) -> Iterator[list[Verdict]]:
    """The verdicts so far, after each position. A loss may be known only some moves later."""
    turns: list[tuple[int, int, str, str, Opinion, float]] = []
    for chronicle in moments(game, record, actions):
        position, ply = chronicle.position, len(chronicle.moves)
        if ply == len(actions):
            yield _verdicts(game, turns, actions, chronicle.returns if position.is_over else None)
            return
        try:
            opinion = adviser.consider(position)
        except ForfeitError as error:
            raise InputError(f"the agent gave no move at move {ply + 1}: {error}") from None
        value = _played_out(adviser, position) if opinion.value is None else opinion.value
        move, best = map(position.move_text, (actions[ply], opinion.action))
        turns.append((ply, position.seat, move, best, opinion, value))
        if len(turns) < 200 or len(turns) % 50 == 0:
            yield _verdicts(game, turns, actions, None)


def _played_out(adviser: Adviser, position: Position) -> float:
    if not position.game.copyable:
        raise InputError("this agent gives no values, and the game cannot be copied to play it out")
    return adviser.play_out(position)


def _verdicts(
    game: Game[Any],
    turns: Sequence[tuple[int, int, str, str, Opinion, float]],
    actions: Sequence[int],
    returns: Sequence[float] | None,
) -> list[Verdict]:
    values = [turn[-1] for turn in turns] + list(returns or ())
    low, high = game.return_range
    if game.sides == 1 or math.isinf(high - low):  # Such ranges dwarf what one game can show.
        low, high = min(values, default=0), max(values, default=0)
    verdicts = []
    for i, (ply, seat, move, best, opinion, value) in enumerate(turns):
        later = (worth(game, turns[j][-1], turns[j][1], seat) for j in range(i + 1, len(turns)))
        after = next((v for v in later if v is not None), returns[seat] if returns else value)
        if (
            game.chance or game.secret
        ):  # What follows is partly luck, so the search's word is better.
            after = next((c.value for c in opinion.candidates if c.action == actions[ply]), after)
        loss = 0.0 if actions[ply] == opinion.action else max(0.0, value - after)
        is_blunder = loss > 0 and loss >= _BLUNDER * (high - low)
        verdicts.append(Verdict(ply, seat, move, value, best, loss, is_blunder))
    return verdicts
