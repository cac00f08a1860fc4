"""What every run checks of a game: its declarations, and that its returns keep to them."""

import inspect
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arena.games.errors import RulesError
from arena.games.game import RULES, Game, Symmetry

LIMITS = {"actions": 100_000, "seats": 100, "max_plies": 1_000_000, "objectives": 100}
NO_RETURN = "`returns` gave None; it must give a number on every path, such as 0 before the end"


def verify_declarations(game: object, name: str) -> None:
    """Raise a RulesError for the first declaration that is missing or out of range."""
    if not isinstance(game, Game):
        raise RulesError(f"{name} must be a subclass of arena.Game")
    missing = [
        method for method in ("start", "player", "apply", "returns") if not game.defines(method)
    ]
    if not game.defines("allows") and not game.defines("legal"):
        missing.append("allows (or legal)")
    if game.defines("conceal") != game.defines("determinize"):
        missing.append("conceal and determinize together")
    if missing:
        raise RulesError(f"{name} must define {', '.join(missing)}")
    for method in filter(game.defines, RULES):
        names = list(inspect.signature(getattr(Game, method)).parameters)
        try:
            inspect.signature(getattr(game, method)).bind(*names[1:])
        except TypeError:
            raise RulesError(f"{name}.{method} must take ({', '.join(names)})") from None
    for trait, limit in LIMITS.items():
        value = getattr(game, trait, None)
        if not isinstance(value, Integral) or not 1 <= int(value) <= limit:
            raise RulesError(f"{name}.{trait} must be a whole number from 1 to {limit:,}")
    if len(game.team_of) != game.seats or set(game.team_of) != set(range(game.sides)):
        raise RulesError(f"{name}.teams must give each seat a team, numbered from 0 without gaps")
    if len(game.reference) not in (0, game.objectives):
        raise RulesError(
            f"{name} has {game.objectives} objectives, and reference needs a number for each"
        )
    bounds = np.array(game.return_range)
    if bounds.shape != (2,) or bounds.dtype.kind not in "if" or not bounds[0] < bounds[1]:
        raise RulesError(f"{name}.return_range must be the worst and best return, as in (-1, 1)")


def verify_returns(game: Game[Any], returns: ArrayLike) -> None:
    """Proofs and forfeits rest on the declared range, so finished games must keep to it."""
    values, (low, high) = np.asarray(returns, float), game.return_range
    wrong = values[~(np.isfinite(values) & (values >= low - 1e-6) & (values <= high + 1e-6))]
    if len(wrong):
        raise RulesError(
            f"a game ended with the return {wrong[0]:g}, outside the "
            f"return_range of {low:g} to {high:g}; declare the true range"
        )


def checked_symmetries(game: Game[Any]) -> list[Symmetry]:
    symmetries = game.symmetries()
    for observation, actions in symmetries:
        for order, size in ((observation, game.observation_size), (actions, game.actions)):
            if sorted(order) != list(range(size)):
                raise RulesError(
                    f"a symmetry must reorder all {game.observation_size} numbers of the "
                    f"observation and all {game.actions} actions"
                )
    return symmetries
