"""Checks what a tournament is asked to be, and squares it with what its file already holds."""

import functools
import math
import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from arena.agents.agent import DEFAULT_TIMEOUT
from arena.agents.clock import LONGEST, TimeControl
from arena.agents.external.bot import UserBot
from arena.agents.registry import Entrant, find_entrants
from arena.games.batch import Ints
from arena.games.errors import InputError, unknown
from arena.games.game import Game
from arena.games.registry import GameSource, find_game
from arena.leagues.adjudication import Draw, Resign
from arena.leagues.book import Book
from arena.leagues.conditions import Conditions
from arena.leagues.formats.adaptive import Adaptive
from arena.leagues.formats.format import Format, Gauntlet, RoundRobin
from arena.leagues.formats.knockout import Knockout
from arena.leagues.formats.swiss import Swiss
from arena.leagues.ratings.results import Run, verify_anchors
from arena.leagues.records import action_type
from arena.leagues.request import Request
from arena.leagues.schedule import MAX_ENTRANTS, MAX_GAMES, Field, verify_size
from arena.leagues.store import Settings, StoredEntrant
from arena.leagues.stored_rules import as_played, verify_unedited
from arena.leagues.workers import Brief

FORMATS: dict[str, type[Format]] = {
    "round-robin": RoundRobin,
    "gauntlet": Gauntlet,
    "swiss": Swiss,
    "knockout": Knockout,
    "adaptive": Adaptive,
}
DEFAULT_GAMES, OPEN_ENDED_GAMES = 100, 200_000
LEAGUE_FORMAT = "league"
_FIXED = "game rules seed openings format tc timeout margin resign draw sprt sprt_model"
"""Settings that a results file keeps once it holds a game."""


@dataclass(frozen=True)
class Plan:
    settings: Settings
    entrants: list[StoredEntrant]
    """By number: those already stored, then newcomers."""
    format: Format
    book: Book | None
    brief: Brief
    widths: Ints
    """By number, as `Pacer` takes them."""


class Planner:
    """Does the slow checks once, so that a plan can be made again when the file is locked."""

    def __init__(self, game: str, agents: Sequence[str], request: Request) -> None:
        if request.format is not None and request.format not in FORMATS:
            raise unknown("format", request.format, FORMATS)
        self.source, self._request = find_game(game), request
        # The workers verify it before they play, as they must load the compiler anyway.
        self._game = self.source.build(verify=False)
        least = min(2, self._game.sides)
        if not least <= len(agents) <= MAX_ENTRANTS:
            raise InputError(
                f"a tournament of {self.source.identity} takes {least} to {MAX_ENTRANTS} "
                f"entrants, not {len(agents)}"
            )
        if request.openings and not self._game.copyable:
            raise InputError(f"{self.source.identity} cannot be copied, so it takes no openings")
        self._entrants = find_entrants(agents, self.source, self._game)
        self._book = functools.cache(lambda path, seed: Book(Path(path), self._game, seed))

    def plan(self, old: Settings | None, stored: Sequence[StoredEntrant]) -> Plan:
        if old:
            verify_tournament(old)
            self.source, self._game = as_played(self.source, self._game, old)
        game, listed = self._game, [entrant.name for entrant in self._entrants]
        settings = new_settings(self.source, game, self._request, old, listed)
        with self.source.blamed():
            book = self._book(settings.book, settings.seed) if settings.book else None
        settings = replace(settings, book_hash=book.content_hash if book else "")
        if old:
            _verify_kept(old, settings)
        if needs_secret_seed(game, self._entrants) and settings.secret_seed is None:
            settings = self._with_secret_seed(settings, stored)
        enrolled = enrol(stored, self._entrants)
        if len(enrolled) > MAX_ENTRANTS:
            raise InputError(f"a results file holds at most {MAX_ENTRANTS} entrants")
        _verify_fit(settings, game, len(enrolled), is_new=not old)
        verify_anchors(settings.anchors, [entrant.name for entrant in enrolled])
        numbers = {entrant.name: number for number, entrant in enumerate(enrolled)}
        playing = {numbers[entrant.name]: entrant for entrant in self._entrants}
        names = {number: entrant.name for number, entrant in playing.items()}
        seeds = settings.seed, settings.secret_seed, set(settings.earlier_entrants)
        field = Field(game.team_of, names, *seeds)
        format = FORMATS[settings.format](
            field, settings, Run.of(settings, list(numbers), Counter())
        )
        verify_size(format.games)
        widths = np.ones((len(enrolled), 2), np.int64)
        for number, entrant in () if settings.tc else playing.items():
            widths[number] = entrant.agent.width(game), entrant.agent.ideal_width(game)
        brief = Brief(self.source, playing, conditions_of(settings), notes_files=True)
        return Plan(settings, enrolled, format, book, brief, widths)

    def _with_secret_seed(self, settings: Settings, stored: Sequence[StoredEntrant]) -> Settings:
        game, earlier = self._game, [entrant.name for entrant in stored]
        is_chosen = self._request.seed is not None or settings.seed != 0
        secret = settings.seed if is_chosen else secrets.randbits(62)
        if not stored:
            return replace(settings, seed=secret, secret_seed=secret)
        if game.sides > 1:
            return replace(settings, secret_seed=secret, earlier_entrants=earlier)
        # Entrants who play apart are compared seed by seed, so newcomers must take the same.
        newcomers = [entrant for entrant in self._entrants if entrant.name not in earlier]
        if not is_chosen and (game.hidden or game.chance) and needs_secret_seed(game, newcomers):
            raise InputError(
                "the results file's deals follow from seed 0, which a bot could guess; "
                "choose another --out, or give --seed 0 if you trust the bot"
            )
        return settings


def new_settings(
    source: GameSource, game: Game[Any], request: Request, old: Settings | None, names: list[str]
) -> Settings:
    most = min(OPEN_ENDED_GAMES, MAX_GAMES // max(1, math.comb(len(names), 2)) // 2 * 2)
    defaults = {
        "games": most if request.sprt or request.precision else DEFAULT_GAMES,
        "seed": 0,
        "openings": default_openings(game),
        "timeout": LONGEST if request.tc else DEFAULT_TIMEOUT,
        "format": "round-robin",
        "book": "",
        "margin": 0.0,
        "sprt_model": "normalized",
        "anchors": {},
    } | dict.fromkeys(("tc", "resign", "draw", "sprt", "stages", "precision"))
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
        reference=list(game.reference) if game.objectives > 1 and game.sides == 1 else None,
        secret_seed=old.secret_seed if old else None,
        earlier_entrants=old.earlier_entrants if old else [],
        **chosen,
    )


def conditions_of(settings: Settings) -> Conditions:
    return Conditions(
        settings.openings,
        settings.timeout,
        TimeControl.parse(settings.tc) if settings.tc else None,
        settings.margin,
        Resign(*settings.resign) if settings.resign else None,
        Draw(*settings.draw) if settings.draw else None,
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


def own_anchors(settings: Settings) -> dict[str, float]:
    """A league's first listed entrant is the one that its own figures start from."""
    return {settings.entrants[0]: 0} if settings.format == LEAGUE_FORMAT else settings.anchors


def needs_secret_seed(game: Game[Any], entrants: Iterable[Entrant]) -> bool:
    """Whether a user's bot takes part that could gain by knowing the seed."""
    is_bot = (isinstance(entrant.agent, UserBot) for entrant in entrants)
    return (game.secret or not game.deterministic) and any(is_bot)


def default_openings(game: Game[Any]) -> int:
    opposed = game.sides > 1
    return game.opening_plies if opposed and game.deterministic and not game.secrecy else 0


def _verify_kept(old: Settings, new: Settings) -> None:
    advice = "keep that or choose another --out"
    if old.game == new.game:
        verify_unedited(old, new.rules, "undo the edit or choose another --out")
    if old.book_hash != new.book_hash:
        was = f"the book {old.book}, as it then was" if old.book else f"{old.openings} random plies"
        raise InputError(f"the results file has its openings from {was}; {advice}")
    if old.secret_seed is not None and old.seed != new.seed:
        raise InputError(f"the results file has a secret seed, which is not {new.seed}; {advice}")
    lead = ("entrants",) if old.sprt else ()
    for name in (*_FIXED.split(), *FORMATS[old.format].fixed, *lead):
        if (was := getattr(old, name)) != (now := getattr(new, name)):
            was = "none" if was is None else was
            raise InputError(f"the results file has {name} {was}, not {now}; {advice}")


def _verify_fit(settings: Settings, game: Game[Any], entrants: int, is_new: bool) -> None:
    """Refuse settings that would do nothing, or do not suit the game."""
    is_paired, is_duel = FORMATS[settings.format].is_paired, game.seats == 2 and not game.scored
    for is_wrong, problem in (
        (is_paired and game.sides == 1, f"{settings.format} needs a game with opponents"),
        (settings.stages and settings.format != "swiss", "stages needs --format swiss"),
        (settings.precision and settings.format != "adaptive", "precision needs --format adaptive"),
        (settings.margin and not settings.tc, "margin needs a time control, from --tc"),
        (settings.sprt_model != "normalized" and not settings.sprt, "sprt_model needs --sprt"),
        (
            is_new and settings.sprt_model != "normalized" and game.scored,
            f"{settings.game} is tested on its returns, so sprt_model can only be normalized",
        ),
        (settings.sprt and entrants != 2, f"sprt compares two entrants, not {entrants}"),
        (settings.sprt and is_paired, f"sprt takes no format, such as {settings.format}"),
        (
            (settings.resign or settings.draw) and not is_duel,
            "adjudication needs a game for two that is won, drawn or lost",
        ),
    ):
        if is_wrong:
            raise InputError(problem)


def _verify_unchanged(stored: StoredEntrant | None, entrant: Entrant) -> None:
    if stored and stored.identity != entrant.identity:
        change = f"is {stored.identity} in the results file, not {entrant.identity}"
    elif stored and stored.content_hash != entrant.content_hash:
        change = "has been edited, rebuilt or trained since its games were stored"
    else:
        return
    raise InputError(
        f"entrant {entrant.name} {change}; give it a new name= or choose another --out"
    )
