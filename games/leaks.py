"""Finds what a game's `conceal` leaves behind of a secret.

A random game is played again with one move changed. For as long as a seat is shown the same in
both, it cannot tell them apart, so their concealed states must be equal.
"""

import pickle
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from arena.games.game import CHANCE, Game
from arena.games.position import Position
from arena.games.rng import Rng, below, streams

TRIAL_PLIES = 5000
"""To look at before a search starts. A ply counts again for each seat that is shown it."""
_LONGEST = 500
_LEAST_SAMPLES = 20
_DEEPEST = 8


class Leak(NamedTuple):
    field: str
    """As it is written in the rules, such as `state.deck[3]`."""
    history: list[int]

    def __str__(self) -> str:
        return (
            f"leaves a secret in `{self.field}` after `conceal`: it differs between two games "
            "that look alike to the seat to move. Erase it there or, if the seat may know it, "
            "show it in `observe`, `text` or `perceive`"
        )


def find_leak(game: Game[Any], plies: int) -> Leak | None:
    """The same for every run, as it counts plies and not seconds."""
    is_shown = not game.blindness or game.defines("text") or game.defines("perceive")
    rng, suspect, samples = streams(0).data, None, 0
    while plies > 0:
        position = Position(game)
        while not position.is_over and len(position.history) < _LONGEST:
            if position.seat != CHANCE and (field := _resampled_difference(position, rng)):
                return Leak(field, position.history)
            position.replay(game.random_action(position.state, rng))
        line = position.history
        plies -= 1 + 2 * len(line)
        # Early moves deal the cards, so those are changed more often.
        changes = [below(rng, span) for span in (len(line), min(len(line), 8))] if line else []
        for ply in changes:
            for one, other, alike in _twins(game, line, ply, rng):
                plies -= 1 + len(alike)
                if one.seat not in alike:
                    continue
                known = _concealed(game, one.state)
                if field := difference(known, _concealed(game, other.state)):
                    suspect = suspect or Leak(field, one.history[:])
                    if is_shown:
                        return suspect
                # A game that shows nothing gives no way to tell a secret from what all have
                # seen. There a leak shows in that every sampled world is the true one.
                if not is_shown and difference(known, one.state):
                    game.determinize(known, one.seat, rng)
                    if difference(known, one.state):
                        return None
                    samples += 1
    return suspect if samples >= _LEAST_SAMPLES else None


def difference(one: Any, other: Any, name: str = "state", depth: int = 0) -> str | None:
    """The first part in which two states differ."""
    if type(one) is list and pickle.dumps(one) == pickle.dumps(other):  # Far quicker.
        return None
    if isinstance(one, np.ndarray | np.generic):
        one, other = one.tolist(), np.asarray(other).tolist()
    if one is other or isinstance(one, int | float | str | bytes | set | frozenset):
        return None if one is other or one == other or (one != one and other != other) else name
    ours, theirs = _parts(one), _parts(other)
    if ours is None or theirs is None or depth == _DEEPEST:
        return None if depth == _DEEPEST or pickle.dumps(one) == pickle.dumps(other) else name
    if ours.keys() != theirs.keys():
        return name
    for part, value in ours.items():
        if found := difference(value, theirs[part], name + part, depth + 1):
            return found
    return None


def _parts(value: Any) -> dict[str, Any] | None:
    if isinstance(value, Mapping):
        return {f"[{key!r}]": part for key, part in value.items()}
    if isinstance(value, list | tuple):
        return {f"[{index}]": part for index, part in enumerate(value)}
    slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())]
    names = [*getattr(value, "__dict__", ()), *slots]
    return {f".{name}": getattr(value, name, None) for name in names if name[:2] != "__"} or None


def _concealed(game: Game[Any], state: Any) -> Any:
    twin = game.copy(state)
    game.conceal(twin, game.player(state))
    return twin


def _resampled_difference(position: Position, rng: Rng) -> str | None:
    """A sampled world differs in every secret at once, but for those that it takes over."""
    game = position.game
    known, world = (_concealed(game, position.state) for _ in range(2))
    game.determinize(world, position.seat, rng)
    game.conceal(world, position.seat)
    return difference(known, world)


def _twins(
    game: Game[Any], line: list[int], ply: int, rng: Rng
) -> Iterator[tuple[Position, Position, set[int]]]:
    """After each move from the ply on: the line, its twin, and the seats that see no difference."""
    one, alike = Position(game), set(range(game.seats))
    for action in line[:ply]:
        one.replay(action)
    other = one.copy()
    if not (choices := [action for action in _possible(one) if action != line[ply]]):
        return
    changed = choices[below(rng, len(choices))]
    for action in line[ply:]:
        mover, possible = one.seat, _possible(other)
        if other.seat != mover or not possible:
            return
        # Where the changed card comes up again, the two change places.
        wanted = changed if len(one.history) == ply else action
        twin = next((a for a in (wanted, line[ply]) if a in possible), possible[0])
        alike = {
            seat
            for seat in alike
            if (seat != mover or action == twin)
            and game.perceive(one.state, action, seat) == game.perceive(other.state, twin, seat)
        }
        one.replay(action)
        other.replay(twin)
        alike = {seat for seat in alike if _shown(one, seat) == _shown(other, seat)}
        yield one, other, alike
        if not alike:
            return


def _possible(position: Position) -> list[int]:
    if position.seat == CHANCE:
        return [action for action, chance in position.chances.items() if chance]
    return position.legal_actions


def _shown(position: Position, seat: int) -> object:
    game, state = position.game, position.state
    is_moving, seen = position.seat == seat, list[object]([position.seat])
    try:
        seen += position.observation(seat).tobytes(), position.text(seat)
        seen += game.returns(state, seat), game.defines("view_key") and game.view_key(state, seat)
    except Exception:  # Agents are shown only their own turns, so a game may fail to show a deal.
        if is_moving:
            raise
    return seen, is_moving and sorted(position.legal_actions)
