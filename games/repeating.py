"""Finds luck that no seed repeats, and rules that remember, by playing the same moves again."""

import time
from types import FunctionType
from typing import Any

from arena.games.contract import NO_RETURN
from arena.games.errors import RulesError
from arena.games.game import CHANCE, Game
from arena.games.jit.source import Problem
from arena.games.position import Position, observation
from arena.games.retracing import leaves, steps
from arena.games.rng import below, streams

_GAMES, _PLIES, _SECONDS = 20, 500, 0.25


def unrepeatable(game: Game[Any]) -> Problem | None:
    deadline = time.monotonic() + _SECONDS
    for seed in range(_GAMES):
        try:
            first = _played(game, seed, _PLIES, deadline)
            is_lucky = first != _played(game, seed, len(first))
            remembers = not game.opacity and first != _played(game, seed, len(first), searches=True)
        except Exception as error:
            if error.args == (NO_RETURN,):
                raise
            return None  # That is for `arena check` to explain, or for whatever meets it in play.
        if is_lucky or remembers:
            is_lucky |= any(first != _played(game, seed, len(first)) for _ in range(_GAMES))
            return (_located if is_lucky else _remembering)(game, seed, len(first))
        if time.monotonic() > deadline:
            break
    return None


def _played(
    game: Game[Any], seed: int, plies: int, deadline: float = float("inf"), searches: bool = False
) -> list[Any]:
    """What can be seen of each position of a random game. It `searches` by moving in a copy."""
    position, rng, seen = Position(game, seed), streams(seed).data, list[Any]()
    while len(seen) < plies and not (seen and time.monotonic() > deadline):
        legal, states = position.legal_actions, [position.state]
        legal = legal if game.continuous else sorted(legal)
        if legal and game.defines("conceal") and position.seat != CHANCE and not game.opacity:
            states.append(world := game.copy(position.state))
            game.conceal(world, position.seat)
            game.determinize(world, position.seat, rng)
        if any(game.returns(position.state, seat) is None for seat in range(game.seats)):
            raise RulesError(NO_RETURN)
        views = [observation(game, s, seat).tobytes() for s in states for seat in range(game.seats)]
        seen.append((position.seat, legal, repr(position.returns), views, _fields(states[1:])))
        if not legal:
            break
        if searches:
            game.apply(game.copy(position.state), legal[0])
        position.replay(legal[below(rng, len(legal))])
    return seen


def _fields(value: object) -> str:
    return repr(leaves(value))


def _remembering(game: Game[Any], seed: int, plies: int) -> Problem:
    """At a line of `apply` that changes the game's own attributes, if one does."""
    message = (
        "a move in a copy of the state changed the game itself, so searches would go wrong. Keep "
        "all that changes in the state, and not on `self`, in a class or in a global"
    )

    def look(_: object) -> str:
        return _fields({name: value for name, value in vars(game).items() if name != "memo"})

    position = Position(game, seed)
    action, before = position.legal_actions[0], look(None)
    if changes := [s for s in steps(lambda: position.replay(action), look) if s.seen != before]:
        return changes[0].problem(message)
    apply = type(game).apply
    assert isinstance(apply, FunctionType)
    return Problem.at(apply, None, message)


def _located(game: Game[Any], seed: int, plies: int) -> Problem:
    """At the first line after which two runs differ."""

    def look(values: list[Any]) -> int:
        return hash(_fields([value for value in values if value is not game]))

    runs = [steps(lambda: _played(game, seed, plies), look) for _ in range(10)]
    together = list(zip(*runs, strict=False))
    index = next((i for i, each in enumerate(together) if len(set(each)) > 1), 0)
    if len({step[:2] for step in together[index]}) > 1:  # The line before chose among branches.
        index -= 1
    return runs[0][index].problem(
        "the same moves gave two different games. Draw luck by letting `player` give "
        "`arena.CHANCE`, or in `determinize` by `arena.below(rng, n)`, and keep all that "
        "changes in the state"
    )
