"""Plays a compiled game beside its plain Python, and finds the line at which they part."""

import copy
import functools
import math
import time
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from arena.games.game import CHANCE, OVER, Game
from arena.games.jit.kernel import Kernel, Slots, States
from arena.games.jit.source import Problem
from arena.games.retracing import contents, leaves, steps
from arena.games.rng import below, streams

_GAMES = 200
_PLAYED, _CONCEALED, _SAMPLED = range(3)
"""The slots of the states that are compared."""
_MAKERS = "apply", "conceal", "determinize"
_PLAYOUT_PLIES = 20


class _Answers(NamedTuple):
    """An array for each method to answer in, in the order of asking."""

    player: Any
    legal: Any
    returns: Any
    observe: Any
    objective: Any
    timed_out: Any
    heuristic: Any
    probability: Any
    perceive: Any
    view_key: Any
    random_action: Any
    playout_action: Any
    macro: Any
    holds: Any
    conceal: Any
    playout: Any


@Kernel
def _ask(
    game: Any,
    states: Slots,
    action: int,
    rng: Any,
    player: Any,
    legal: Any,
    returns: Any,
    observe: Any,
    objective: Any,
    timed_out: Any,
    heuristic: Any,
    probability: Any,
    perceive: Any,
    view_key: Any,
    random_action: Any,
    playout_action: Any,
    macro: Any,
    holds: Any,
    conceal: Any,
    playout: Any,
) -> None:
    """Play the action, if there is one, and ask every method whose array is not None."""
    state, size = states[_PLAYED], game.observation_size
    if action >= 0:
        if perceive is not None:
            for seat in range(game.seats):
                perceive[seat] = game.perceive(state, action, seat)
        game.apply(state, action)
    player[0] = game.player(state)
    mover, moves = player[0], game.move_buffer()
    for seat in range(game.seats):
        returns[seat] = game.returns(state, seat)
        if observe is not None:
            game.observe(state, seat, np.asarray(observe[seat * size : (seat + 1) * size]))
        if objective is not None:
            for index in range(game.objectives):
                objective[seat * game.objectives + index] = game.objective(state, seat, index)
        if view_key is not None:
            view_key[seat] = game.view_key(state, seat)
        if holds is not None and action >= 0:
            holds[seat] = game.holds(state, seat, action)
    if timed_out is not None:
        timed_out[0] = game.timed_out(state)
    if mover == OVER:
        return
    legal[0] = game.legal(state, moves)
    for i in range(legal[0]):
        legal[1 + moves[i]] = 1
        if probability is not None and mover == CHANCE:
            probability[moves[i]] = game.probability(state, moves[i])
    if random_action is not None:
        random_action[0] = game.random_action(state, rng)
    if playout_action is not None:
        playout_action[0] = game.playout_action(state, rng)
    if playout is not None:
        twin = game.copy(state)
        game.playout(twin, rng, _PLAYOUT_PLIES)
        playout[0] = game.returns(twin, 0)
    if mover == CHANCE:
        return
    if heuristic is not None:
        heuristic[0] = game.heuristic(state, mover)
    if macro is not None:
        for index in range(game.macros):
            macro[index] = game.macro(state, index, 0)
    if conceal is not None:
        states[_CONCEALED] = game.copy(state)
        game.conceal(states[_CONCEALED], mover)
        states[_SAMPLED] = game.copy(states[_CONCEALED])
        game.determinize(states[_SAMPLED], mover, rng)


def _blank(game: Game[Any]) -> _Answers:
    sizes = {
        "legal": 1 + game.actions,
        "probability": game.actions,
        "observe": game.seats * game.observation_size,
        "objective": game.seats * game.objectives,
        "macro": game.macros,
    }
    kinds = dict.fromkeys(
        ("returns", "objective", "heuristic", "probability", "playout"), "float64"
    )
    kinds["observe"] = "float32"
    return _Answers._make(
        np.zeros(sizes.get(name, game.seats), kinds.get(name, "int64"))
        if name == "legal" or game.defines(name)
        else None
        for name in _Answers._fields
    )


class _Side:
    """The game in one of its two forms."""

    def __init__(self, game: Game[Any], seed: int) -> None:
        self.game, self.states, self._rng = game, States(game, len(_MAKERS)), streams(seed)
        for slot in range(len(_MAKERS)):
            game.seed(state := game.start(), seed)
            self.states[slot] = state

    def ask(self, action: int) -> _Answers:
        _ask(self.game, self.states, action, self._rng, *(answers := _blank(self.game)))
        return answers


def compile_rules(game: Game[Any]) -> None:
    """Raises a RefusalError with all that cannot be compiled, in every method of the game."""
    _ask.compile(game, -1, streams(0), *_blank(game))


def difference(game: Game[Any], seconds: float) -> Problem | None:
    """The first that random games show within about this time."""
    plain = copy.copy(game)
    plain.compiled = False
    deadline = time.monotonic() + seconds
    for seed in range(_GAMES):
        sides, actions, rng = (_Side(plain, seed), _Side(game, seed)), [-1], streams(seed, 1).data
        while len(actions) <= game.max_plies:
            slow, fast = (side.ask(actions[-1]) for side in sides)
            replay = functools.partial(_replayed, plain, seed, actions)
            if found := _in_states(*sides, replay) or _in_answers(game, slow, fast, replay):
                return found
            if time.monotonic() > deadline + seconds * (seed == 0) * 4:
                return None
            if not len(legal := np.flatnonzero(slow.legal[1:])):
                break
            actions.append(int(legal[below(rng, len(legal))]))
    return None


def _replayed(game: Game[Any], seed: int, actions: list[int]) -> tuple[_Side, Callable[[], object]]:
    """The plain game before the last action, and a call that plays that."""
    side = _Side(game, seed)
    for action in actions[:-1]:
        side.ask(action)
    return side, functools.partial(side.ask, actions[-1])


def _is_same(one: Any, other: Any) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-9) or (
            one != one and other != other
        )
    return bool(one == other)


def _in_states(slow: _Side, fast: _Side, replay: Any) -> Problem | None:
    for slot, method in enumerate(_MAKERS):
        if not slow.game.defines(method):
            continue
        plain, compiled = leaves(slow.states[slot]), leaves(fast.states[slot])
        for path in plain | compiled:
            values = plain.get(path, "absent"), compiled.get(path, "absent")
            if not _is_same(*values):
                told = f"`state{path}` is {values[0]} in plain Python, but {values[1]} compiled"
                return _located(slow.game, method, told, replay, slot, path)
    return None


def _in_answers(game: Game[Any], slow: _Answers, fast: _Answers, replay: Any) -> Problem | None:
    for method, plain, compiled in zip(_Answers._fields, slow, fast, strict=True):
        if plain is not None and not np.array_equal(plain, compiled):
            for values in zip(plain.tolist(), compiled.tolist(), strict=True):
                if not _is_same(*values):
                    name = method if game.defines(method) else "allows"
                    told = f"`{name}` gives {values[0]} in plain Python, but {values[1]} compiled"
                    if method == "legal":
                        told = "the legal actions differ between plain Python and compiled code"
                    return _located(game, name, told, replay)
    return None


def _located(
    game: Game[Any], method: str, told: str, replay: Any, slot: int = _PLAYED, path: str = ""
) -> Problem:
    """At a line that overflows, or else the last that changed the value, or else the method."""
    side, play = replay()
    before = leaves(side.states[slot]).get(path)

    def look(values: list[Any]) -> tuple[bool, Any]:
        numbers = leaves([value for value in values if not isinstance(value, Game)]).values()
        is_wide = any(type(number) is int and not -(2**63) <= number < 2**63 for number in numbers)
        return is_wide, leaves(side.states[slot]).get(path)

    found = steps(play, look)
    if wide := next((step for step in found if step.seen[0]), None):
        return wide.problem(
            f"{told}: compiled integers have 64 bits. Keep the number small, as with `%`"
        )
    seen = [before, *(step.seen[1] for step in found)]
    changes = [step for step, old in zip(found, seen, strict=False) if step.seen[1] != old]
    message = f"{told}. {_shared_list(side.states[slot]) or _USUAL_CAUSES}"
    function = getattr(type(game), method)
    assert isinstance(function, FunctionType)
    return changes[-1].problem(message) if changes else Problem.at(function, None, message)


_USUAL_CAUSES = (
    "Compiled, the state keeps its own copy of any list that is stored in it, a set has another "
    "order, and integers have 64 bits"
)


def _shared_list(state: Any) -> str | None:
    places: dict[int, tuple[str, Any]] = {}
    for path, value in contents(state):
        if isinstance(value, list | dict | np.ndarray):
            first, _ = places.setdefault(id(value), (path, value))
            if first != path:
                return (
                    f"In Python `state{first}` and `state{path}` are one and the same list; give "
                    "each its own, as with `list(row)` or `[[0] * 3 for _ in range(3)]`"
                )
    return None
