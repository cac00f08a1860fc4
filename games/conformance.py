"""Plays a game at random and says how it breaks the contract, if it does."""

import re
import time
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from arena.games.batch import UNDECLARED_CHANCE
from arena.games.belief import Belief
from arena.games.contract import NO_RETURN, checked_symmetries, verify_returns
from arena.games.errors import RulesError
from arena.games.game import CHANCE, OVER, Game, Symmetry
from arena.games.leaks import TRIAL_PLIES, difference, find_leak
from arena.games.position import Position, word
from arena.games.rng import Rng, streams

_GAMES, _MIRRORED_GAMES, _SECONDS = 200, 10, 3.0
_REPEATED_PLIES = 200
_PLAIN = int, float, str, list, tuple, dict, np.ndarray
_ADDRESS = re.compile(r" at 0x\w+")


@dataclass(frozen=True)
class Survey:
    games: int
    mean_plies: float
    truncated: int
    """Games that reached the ply limit."""
    is_blank: bool
    """Whether `observe` wrote nothing but zeros in the last game."""


def survey(game: Game[Any]) -> Survey:
    """Raises a RulesError that names the first fault and the moves that lead to it."""
    _verify_notation(game)
    symmetries = checked_symmetries(game)
    deadline, truncated = time.monotonic() + _SECONDS, 0
    lengths: list[int] = []
    while len(lengths) < _GAMES and (not lengths or time.monotonic() < deadline):
        position, rng = Position(game, seed=len(lengths)), streams(len(lengths)).data
        try:
            _play(position, rng)
            for symmetry in symmetries if len(lengths) < _MIRRORED_GAMES else ():
                _verify_symmetry(position, symmetry)
        except Exception as error:
            error.add_note(_route(position.history))
            raise
        lengths.append(len(position.history))
        truncated += game.player(position.state) != OVER
    _verify_concealment(game)
    return Survey(len(lengths), float(np.mean(lengths)), truncated, _is_blank(position))


def _is_blank(played: Position) -> bool:
    game, position = played.game, Position(played.game, played.seed)
    if not game.observation_size or not _is_transparent(game):
        return False
    for action in played.history:
        position.replay(action)
        if any(position.observation(seat).any() for seat in range(game.seats)):
            return False
    return True


def follows_seed(game: Game[Any]) -> bool:
    """Whether a random game is the same when it is played again, on its own or beside another."""

    def course(position: Position) -> list[object]:
        seen, rng = list[object](), streams(0).data
        while not position.is_over and len(seen) < _REPEATED_PLIES:
            position.replay(game.random_action(position.state, rng))
            seen.append((position.returns, position.observation(0).tobytes()))
        return seen

    first = course(Position(game, 1))
    return all(course(each) == first for each in [Position(game, 1), Position(game, 1)])


def _route(history: list[int]) -> str:
    actions = "... " * (len(history) > 40) + " ".join(map(str, history[-40:]))
    return f"after the actions {actions}" if actions else "at the start"


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise RulesError(problem)


def _verify_notation(game: Game[Any]) -> None:
    if not game.defines("move_text"):
        for action in range(game.actions):
            name = game.action_name(action)
            _require(isinstance(name, str), f"`action_name` must give a string, not {name!r}")


def _play(position: Position, rng: Rng) -> None:
    game, first = position.game, _appearance(position)
    constants = {name: repr(value) for name, value in vars(game).items()}
    while not position.is_over:
        _verify_turn(position)
        action = game.random_action(position.state, rng)
        _require(action in position.legal_actions, f"`random_action` gave the illegal {action}")
        if game.defines("conceal") and position.seat != CHANCE:
            _verify_sampling(position, rng)
        if game.copyable:
            _verify_copy(position, action)
        else:
            position.replay(action)
    if game.player(position.state) == OVER:
        verify_returns(game, position.returns)
    kept = all(repr(getattr(game, name)) == value for name, value in constants.items())
    _require(kept, "the rules changed `self`; keep what changes in the state")
    fresh = game.defines("seed") or _appearance(Position(game)) == first
    _require(fresh, "`start` must give a new and equal state each time; use CHANCE for luck")


def _verify_turn(position: Position) -> None:
    game, seat = position.game, position.seat
    is_seat = isinstance(seat, Integral) and 0 <= seat < game.seats
    _require(is_seat or seat == CHANCE, f"`player` must give a seat, CHANCE or OVER, not {seat!r}")
    _require(is_seat or game.chance, UNDECLARED_CHANCE)
    legal = position.legal_actions[:: 1024 if game.continuous else 1]
    is_silent = not legal and game.defines("allows") and game.allows(position.state, 0) is None
    _require(not is_silent, "no action is legal, as `allows` gave None; it must give True or False")
    _require(legal, "the game is not over, yet no action is legal; add a pass, or give OVER")
    _require(len(set(legal)) == len(legal), f"`legal` gave an action twice: {legal}")
    for action in legal:
        in_range = isinstance(action, Integral) and 0 <= action < game.actions
        _require(in_range, f"action {action!r} is not an integer from 0 to {game.actions - 1}")
    if seat == CHANCE:
        weights = [game.probability(position.state, action) for action in legal[:50]]
        is_possible = sum(weights) > 0 or len(weights) < len(legal)
        _require(min(weights) >= 0 and is_possible, "`probability` must be positive")
        return
    seen = np.zeros(game.observation_size, np.float32)
    given = game.observe(position.state, seat, seen)  # type: ignore[func-returns-value]
    is_lost = isinstance(given, list | tuple | np.ndarray) and np.any(given) and not seen.any()
    _require(
        not is_lost, "`observe` must write into `out`, as in `out[:] = ...`, not return a value"
    )
    _require(np.isfinite(seen).all(), "`observe` wrote a NaN or an infinity")
    _require(isinstance(position.text(seat), str), "`text` must give a string")
    low, high = game.return_range
    estimate = game.heuristic(position.state, seat)
    _require(
        low <= estimate <= high or not game.defines("heuristic"),
        f"`heuristic` gave {estimate}, outside `return_range`",
    )
    if not game.defines("move_text"):
        names = {word(game.action_name(action)) for action in legal}
        _require(len(names) == len(legal), "two legal actions have the same name")


def _verify_sampling(position: Position, rng: Rng) -> None:
    game, seat = position.game, position.seat
    known = Belief.of_state(game, position.state)
    world = position.copy()
    world.state = known.world(game, rng)
    _require(world.seat == seat, "a sampled world must have the same seat to move")
    for what, look in {
        "legal actions": lambda seen: sorted(seen.legal_actions),
        "observation": lambda seen: seen.observation(seat).tolist(),
        "text": lambda seen: seen.text(seat),
    }.items():
        _require(
            look(world) == look(position),  # type: ignore[no-untyped-call]
            f"a sampled world differs in its {what}: either that shows a secret, "
            "or `conceal` erases something that the seat knows",
        )
    again = Belief.of_state(game, world.state).concealed
    field = difference(again, known.concealed) if _is_transparent(game) else None
    _require(not field, f"`conceal` must make such states equal, but they differ in `{field}`")


def _is_transparent(game: Game[Any]) -> bool:
    """A library's states cannot be looked into."""
    return not type(game).__module__.startswith("arena.games.adapters.")


def _verify_concealment(game: Game[Any]) -> None:
    """It looks further than a search does before it starts, and at the same games first."""
    is_sampled = game.defines("conceal") and game.secret and not game.opacity
    if is_sampled and _is_transparent(game) and (leak := find_leak(game, 5 * TRIAL_PLIES)):
        error = RulesError(f"the game {leak}")
        error.add_note(_route(leak.history))
        raise error


def _verify_symmetry(played: Position, symmetry: Symmetry) -> None:
    """Play the game again beside its image."""
    game, (places, images) = played.game, symmetry
    position, image = Position(game, played.seed), Position(game, played.seed)
    for action in played.history:
        legal = sorted(images[each] for each in position.legal_actions)
        _require(legal == sorted(image.legal_actions), "a symmetry changes the legal actions")
        position.replay(action)
        image.replay(images[action])
        for seat in range(game.seats):
            seen, moved = position.observation(seat).ravel(), image.observation(seat).ravel()
            _require((moved[places] == seen).all(), "a symmetry's observation is not the image's")
        same = (position.seat, position.returns) == (image.seat, image.returns)
        _require(same, "a symmetry changes who moves, or the returns")


def _verify_copy(position: Position, action: int) -> None:
    """Play the action on a copy and then on the original."""
    before, twin = _appearance(position), position.copy()
    answer = position.game.apply(twin.state, action)  # type: ignore[func-returns-value]
    _require(answer is None, "`apply` must change the state in place, and return nothing")
    _require(_appearance(position) == before, "playing on a copy changed the original")
    position.replay(action)
    twin.history.append(action)
    same = _appearance(position) == _appearance(twin)
    _require(
        same,
        "one action on equal states gave different results; use CHANCE for luck, and keep all "
        "that changes in the state",
    )


def _appearance(position: Position) -> object:
    """Enough of a position to tell when it changes."""
    returns = [position.game.returns(position.state, seat) for seat in range(position.game.seats)]
    _require(None not in returns, NO_RETURN)
    return position.seat, position.legal_actions, position.returns, _fields(position.state)


def _fields(state: object) -> str:
    fields = getattr(state, "__dict__", {})
    plain = {name: value for name, value in fields.items() if isinstance(value, _PLAIN)}
    return _ADDRESS.sub("", repr(plain))
