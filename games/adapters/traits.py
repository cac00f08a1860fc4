"""What Gymnasium's and PettingZoo's games are like, which those libraries do not declare."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any

from arena.games.contract import LIMITS
from arena.games.errors import InputError
from arena.games.specs import Option


@dataclass(frozen=True, kw_only=True)
class Traits:
    """The defaults are the safe guess for an unknown game. Each is also an option of its spec."""

    hidden: Annotated[bool, Option("Whether a seat sees less than the whole state")] = True
    deterministic: Annotated[bool, Option("Whether play has no luck, once it has started")] = False
    teams: Annotated[str, Option("A letter for each seat, as aab; all; each; or adversaries")] = (
        "each"
    )
    unlike_roles: Annotated[bool, Option("Whether teams' returns are on different scales")] = False
    low: Annotated[float, Option("The worst return")] = -math.inf
    high: Annotated[float, Option("The best return")] = math.inf
    max_plies: Annotated[int, Option("Where the referee stops", 1, LIMITS["max_plies"])] = 30_000
    reference: Annotated[str, Option('The point to measure hypervolumes from, as "0 -100"')] = ""

    def team_of(self, names: list[Any]) -> tuple[int, ...]:
        labels: list[object] = {
            "each": names,
            "all": [0] * len(names),
            "adversaries": ["adversary" in str(name) or "eve" in str(name) for name in names],
        }.get(self.teams, list(self.teams))
        if len(labels) != len(names):
            raise InputError(
                f"teams={self.teams} must have a letter for each of {len(names)} seats"
            )
        return tuple(list(dict.fromkeys(labels)).index(label) for label in labels)


_OPEN = Traits(hidden=False, deterministic=True)
_BOARD = replace(_OPEN, low=-1, high=1)
_TOGETHER = Traits(teams="all")
_RIVAL_TEAMS = Traits(teams="adversaries", unlike_roles=True)
_LUCKY = Traits(hidden=False)

_KNOWN = {
    _BOARD: "classic/chess classic/connect_four classic/go classic/tictactoe",
    _OPEN: (
        "Acrobot CartPole CliffWalking MountainCar Taxi four-room fruit-tree mo-mountaincar "
        "mo-mountaincar-3d mo-mountaincar-timemove mo-mountaincar-timespeed"
    ),
    replace(_OPEN, reference="0 -100"): (
        "deep-sea-treasure deep-sea-treasure-concave deep-sea-treasure-mirrored"
    ),
    _LUCKY: "CliffWalkingSlippery FrozenLake FrozenLake8x8",
    _TOGETHER: (
        "atari/entombed_cooperative butterfly/cooperative_pong butterfly/knights_archers_zombies "
        "butterfly/pistonball classic/hanabi mpe/collect_treasure mpe/simple_formation "
        "mpe/simple_line mpe/simple_reference mpe/simple_speaker_listener mpe/simple_spread "
        "sisl/multiwalker sisl/pursuit"
    ),
    _RIVAL_TEAMS: (
        "mpe/simple_adversary mpe/simple_crypto mpe/simple_push mpe/simple_tag "
        "mpe/simple_world_comm"
    ),
}
_HARMLESS = {
    "board_size",
    "depth",
    "komi",
    "max_episode_steps",
    "render_mode",
    "sutton_barto_reward",
}


def known(name: str, options: dict[str, Any]) -> Traits:
    """Options such as Taxi's `is_rainy` bring in luck, so only a few leave it deterministic."""
    family = name.rpartition("-v")[0] or name
    traits = next((t for t, names in _KNOWN.items() if family in names.split()), Traits())
    return traits if options.keys() <= _HARMLESS else replace(traits, deterministic=False)


def teams_within(family: str) -> Traits:
    """Of a known game in a user's wrappers, which may change all else about it."""
    found = (t for t, names in _KNOWN.items() if f"/{family} " in f"{names} ")
    traits = next(found, Traits())
    return Traits(teams=traits.teams, unlike_roles=traits.unlike_roles)
