"""Checks what a tournament is asked to be, and squares it with what its file already holds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from arena.agents.agent import DEFAULT_TIMEOUT
from arena.agents.registry import Entrant, find_entrants
from arena.games import specs
from arena.games.batch import Ints
from arena.games.errors import InputError, unknown
from arena.games.game import Game
from arena.games.registry import GameSource, find_game
from arena.games.specs import Option
from arena.leagues.records import action_type
from arena.leagues.schedule import FORMATS, MAX_ENTRANTS, MAX_GAMES, Schedule
from arena.leagues.store import Settings, StoredEntrant
from arena.leagues.workers import Brief

DEFAULT_GAMES = 100
LEAGUE_FORMAT = "league"
_FIXED = ("game", "rules", "seed", "openings", "format", "timeout")
"""Settings that a results file keeps once it holds a game."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """The numbers that commands take. None stands for the stored setting, or else the default."""

    games: Annotated[int | None, Option("", 1, MAX_GAMES)] = None
    seed: Annotated[int | None, Option("", 0, 2**63 - 1)] = None
    openings: Annotated[int | None, Option("", 0, 1000)] = None
    timeout: Annotated[float | None, Option("", 0.001, 86_400)] = None
    format: str | None = None
    workers: Annotated[int | None, Option("", 1, 1024)] = None
    samples: Annotated[int | None, Option("", 1, 10**6)] = None

    @classmethod
    def checked(cls, **given: object) -> "Request":
        if str(given.get("openings")).lower() == "none" and given.get("openings") is not None:
            given["openings"] = 0
        values = {name: value for name, value in given.items() if value is not None}
        request = cls(**specs.resolve("the", specs.parameters(cls), values))
        if request.format is not None and request.format not in FORMATS:
            raise unknown("format", request.format, FORMATS)
        return request


@dataclass(frozen=True)
class Plan:
    settings: Settings
    entrants: list[StoredEntrant]
    """By number: those already stored, then newcomers."""
    schedule: Schedule
    brief: Brief
    widths: Ints
    """By number, as `Pacer` takes them."""


class Planner:
    """Does the slow checks once, so that a plan can be made again when the file is locked."""

    def __init__(self, game: str, agents: Sequence[str], request: Request) -> None:
        self.source, self._request = find_game(game), request
        self._game = self.source.build()
        least = min(2, self._game.sides)
        if not least <= len(agents) <= MAX_ENTRANTS:
            raise InputError(
                f"a tournament of {self.source.identity} takes {least} to {MAX_ENTRANTS} "
                f"entrants, not {len(agents)}"
            )
        if request.openings and not self._game.copyable:
            raise InputError(f"{self.source.identity} cannot be copied, so it takes no openings")
        self._entrants = find_entrants(agents, self.source, self._game)

    def plan(self, old: Settings | None, stored: Sequence[StoredEntrant]) -> Plan:
        if old:
            verify_tournament(old)
        listed = [entrant.name for entrant in self._entrants]
        settings = new_settings(self.source, self._game, self._request, old, listed)
        for name in _FIXED if old else ():
            was, now = getattr(old, name), getattr(settings, name)
            if was != now:
                raise InputError(
                    f"the results file has {name} {was}, not {now}; "
                    "keep that or choose another --out"
                )
        enrolled = enrol(stored, self._entrants)
        if len(enrolled) > MAX_ENTRANTS:
            raise InputError(f"a results file holds at most {MAX_ENTRANTS} entrants")
        numbers = {entrant.name: number for number, entrant in enumerate(enrolled)}
        playing = {numbers[entrant.name]: entrant for entrant in self._entrants}
        names = {number: entrant.name for number, entrant in playing.items()}
        schedule = Schedule(self._game, names, settings.format, settings.games, settings.seed)
        brief = Brief(self.source, playing, settings.openings, settings.timeout)
        widths = np.ones((len(enrolled), 2), np.int64)
        for number, entrant in playing.items():
            widths[number] = entrant.agent.width(self._game), entrant.agent.ideal_width(self._game)
        return Plan(settings, enrolled, schedule, brief, widths)


def new_settings(
    source: GameSource, game: Game[Any], request: Request, old: Settings | None, names: list[str]
) -> Settings:
    defaults = {
        "games": DEFAULT_GAMES,
        "seed": 0,
        "openings": default_openings(game),
        "timeout": DEFAULT_TIMEOUT,
        "format": "round-robin",
    }
    chosen: dict[str, Any] = {}
    for name, default in defaults.items():
        asked = getattr(request, name)
        chosen[name] = getattr(old, name, default) if asked is None else asked
    return Settings(
        game=source.identity,
        game_spec=source.spec,
        rules=source.rules(game),
        teams=list(game.team_of),
        deterministic=game.deterministic,
        scored=game.scored,
        unlike_roles=game.unlike_roles,
        action_type=action_type(game.actions).str,
        entrants=names,
        **chosen,
    )


def enrol(stored: Sequence[StoredEntrant], entrants: Sequence[Entrant]) -> list[StoredEntrant]:
    """By number: those already stored, then newcomers."""
    by_name = {entrant.name: entrant for entrant in stored}
    for entrant in entrants:
        _verify_unchanged(by_name.get(entrant.name), entrant)
        by_name[entrant.name] = StoredEntrant(
            entrant.name, entrant.spec, entrant.identity, entrant.content_hash
        )
    return list(by_name.values())


def verify_tournament(settings: Settings) -> None:
    if settings.format == LEAGUE_FORMAT:
        raise InputError("these results belong to a training run, which alone may add to them")


def verify_anchors(anchors: Mapping[str, float], names: Sequence[str]) -> None:
    for name, elo in anchors.items():
        if name not in names:
            raise unknown("anchor", name, names)
        if not isinstance(elo, int | float) or not math.isfinite(elo) or abs(elo) > 100_000:
            raise InputError(f"the anchor {name} needs an Elo within ±100,000, not {elo!r}")


def default_openings(game: Game[Any]) -> int:
    opposed = game.sides > 1
    return game.opening_plies if opposed and game.deterministic and not game.secrecy else 0


def _verify_unchanged(stored: StoredEntrant | None, entrant: Entrant) -> None:
    if stored and stored.identity != entrant.identity:
        change = f"is {stored.identity} in the results file, not {entrant.identity}"
    elif stored and stored.content_hash != entrant.content_hash:
        change = "has been edited or trained since its games were stored"
    else:
        return
    raise InputError(
        f"entrant {entrant.name} {change}; give it a new name= or choose another --out"
    )
