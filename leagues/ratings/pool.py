"""Joins the games of several files. Entrants of one name are one, and a game counts once."""

import itertools
import re
from collections import ChainMap, Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.rng import mix
from arena.leagues.exports.settings import USUAL
from arena.leagues.imports.imported import Flags
from arena.leagues.ratings.fronts import fronts
from arena.leagues.ratings.results import Run
from arena.leagues.ratings.sources import Incidents, Source
from arena.leagues.records import Outcomes, join, take
from arena.leagues.store import Settings, StoredEntrant

MAX_PLAYERS = 5000
_GAMES = {"PGN": "chess", "SGF": "go"}
_FIRST_SEATS = {"chess": "white", "go": "black"}


class Pool:
    def __init__(self, sources: Sequence[Source]) -> None:
        # Of a game that stands twice, the fuller account is kept.
        ranked = sorted(sources, key=lambda s: (bool(s.imported), not s.has_seeds, not s.settings))
        _verify_alike(ranked)
        _verify_entrants(ranked)
        self.names: dict[str, int] = {}
        self.notices: list[str] = []
        self._sources = ranked
        parts = [source.outcomes._replace(players=self._numbered(source)) for source in ranked]
        self._incidents: Incidents = Counter()
        copies = _copies(ranked, parts)
        for place, is_copy in enumerate(copies):
            self._incidents += ranked[place].incidents(is_copy)
            parts[place] = take(parts[place], np.flatnonzero(~is_copy))
        if count := sum(is_copy.sum() for is_copy in copies):
            self.notices.append(f"{count:,} games stand more than once, and are counted once.")
        self.outcomes = join(_seated_alike(ranked, parts))
        told = next((source.settings for source in ranked if source.settings), None)
        self.settings = self._among_names(told or self._inferred())

    def run(self) -> Run:
        names, vectors = list(self.names), [source.vectors for source in self._sources]
        found = fronts(vectors, names, self.settings.reference)
        return replace(Run.of(self.settings, names, self._incidents), fronts=found)

    def _numbered(self, source: Source) -> np.ndarray:
        """As they first appear. Other programs' names that differ only in case are one."""
        players, used = source.outcomes.players, list(range(len(source.names)))
        names = list(source.names)
        if source.imported:
            firsts = np.full(len(names), players.size)
            np.minimum.at(firsts, players.ravel(), np.arange(players.size))
            used = firsts.argsort()[: (firsts < players.size).sum()].tolist()
            spellings = {name.casefold(): name for name in self.names}
            names = [names[i] for i in used]
            names = [n if n in self.names else spellings.setdefault(n.casefold(), n) for n in names]
        numbers = np.zeros(len(source.names), np.int32)
        numbers[used] = [self.names.setdefault(name, len(self.names)) for name in names]
        if len(self.names) > MAX_PLAYERS:
            raise InputError(
                f"at most {MAX_PLAYERS:,} players are rated together, not {len(self.names):,}"
            )
        return numbers[players]

    def _among_names(self, settings: Settings) -> Settings:
        """Part of an export may have been left out, and some entrants with it."""
        stored = ChainMap(*(source.settings.anchors for source in self._sources if source.settings))
        anchors = {name: elo for name, elo in stored.items() if name in self.names}
        entrants = [name for name in settings.entrants if name in self.names] or [*self.names]
        test = settings.sprt if len(self.names) == 2 else None
        return replace(settings, entrants=entrants, anchors=anchors, sprt=test)

    def _inferred(self) -> Settings:
        """Where no file has settings, as far as the games show them."""
        players, returns = self.outcomes.players.T, self.outcomes.returns.T
        is_team = (players == players[0]).all()
        rows = [
            b"" if is_team else who.tobytes() + own.tobytes()
            for who, own in zip(players, returns, strict=True)
        ]
        teams = [list(dict.fromkeys(rows)).index(row) for row in rows]
        scored = bool(is_team or _has_margins(self.outcomes))
        if scored or teams != [0, 1]:
            self.notices.append(
                "The export does not have its run's settings, so the teams, and whether the margin "
                "matters, were read from the games. Export them again to be sure."
            )
        kinds = " and ".join(sorted({source.kind for source in self._sources}))
        return replace(USUAL, game=kinds, teams=teams, scored=scored, deterministic=not scored)


def _has_margins(outcomes: Outcomes) -> bool:
    returns = outcomes.returns
    return bool(
        np.abs(returns).max(initial=0) > 1 or len(np.unique(returns)) > returns.shape[1] + 1
    )


def _game(source: Source) -> str:
    """Such as "go" for any board; or "" if the file does not say."""
    if not source.settings:
        return _GAMES.get(source.kind, "")
    name = source.settings.game.partition(":")[0]
    if re.fullmatch(r"(\w+/)*go(\W.*|_v\d+)?", name):
        return "go"
    return "chess" if "chess" in name else name


def _verify_alike(sources: Sequence[Source]) -> None:
    first = next((source for source in sources if source.settings), sources[0])
    games = [game for source in (first, *sources) if (game := _game(source))]
    for source in sources:
        path, own, ours = source.path, source.settings, first.settings
        if own and ours and (own.game, own.teams) != (ours.game, ours.teams):
            raise InputError(f"{path} holds games of {own.game}, not {ours.game}")
        if own and ours and own.rules != ours.rules:
            raise InputError(f"{path} has rules {own.rules}, not {ours.rules}")
        if (game := _game(source)) and game != games[0]:
            raise InputError(f"the games of {path} cannot be rated with those of {games[0]}")
        if not own and not _fits(source, first):
            other = ours.game if ours else first.path
            raise InputError(f"the games of {path} cannot be rated with those of {other}")


def _verify_entrants(sources: Sequence[Source]) -> None:
    known: dict[str, StoredEntrant] = {}
    for source in sources:
        for entrant in source.entrants:
            if known.setdefault(entrant.name, entrant)[2:] != entrant[2:]:
                raise InputError(
                    f"{entrant.name} in {source.path} is not the entrant of that name before"
                )
    for one, other in itertools.combinations([source for source in sources if source.read], 2):
        for name in sorted(one.read.keys() & other.read.keys()):
            if file := _other_file(one.read[name], other.read[name]):
                raise InputError(
                    f"{name} in {other.path} is not the entrant of that name in {one.path}: "
                    f"what it read in {file} differs"
                )


def _other_file(before: dict[str, set[str]], after: dict[str, set[str]]) -> str | None:
    """A bot may open only what its games call for, so a file more or less is no difference."""
    changed = [file for file in after if before.get(file, after[file]) != after[file]]
    old, new = (set[str]().union(*files.values()) - {""} for files in (before, after))
    if old and new and old.isdisjoint(new):
        changed += [file for file in after if after[file] & new]
    return changed[0] if changed else None


def _fits(source: Source, first: Source) -> bool:
    """Whether games without settings may be of the same game as those."""
    if source.outcomes.players.shape[1] != first.outcomes.players.shape[1]:
        return False
    if not (ours := first.settings):
        return not source.imported or bool(first.imported) or not _has_margins(first.outcomes)
    if source.imported:
        return ours.teams == [0, 1] and not ours.scored
    return ours.scored or not _has_margins(source.outcomes)


def _copies(sources: Sequence[Source], parts: Sequence[Outcomes]) -> list[Flags]:
    """For Arena's own games, which come first: those that repeat an earlier one's very record."""
    own = [(s, part) for s, part in zip(sources, parts, strict=True) if not s.imported]
    if not own:
        return []
    games = [mix(source.moves, *part.players.T) for source, part in own]
    returns = np.concatenate([part.returns for _, part in own])
    ends = np.cumsum([len(part) for part in games], dtype=int)

    def is_repeated(labels: Sequence[Ints]) -> list[Flags]:
        keys = mix(np.concatenate(games), np.concatenate(labels))
        _, firsts, alike = np.unique(keys, return_index=True, return_inverse=True)
        copies = np.flatnonzero(flags := firsts[alike] != np.arange(len(keys)))
        agrees = np.isclose(returns[copies], returns[firsts[alike[copies]]]).all(axis=1)
        for row in copies[np.logical_not(agrees)]:
            one, other = (
                own[i][0].path for i in ends.searchsorted([firsts[alike[row]], row], "right")
            )
            raise InputError(f"{one} and {other} give one game different results; name just one")
        return np.split(flags, ends[:-1])

    by_seed = is_repeated([part.seed for _, part in own])
    if all(source.has_seeds for source, _ in own):
        return by_seed
    by_round = is_repeated([source.rounds for source, _ in own])
    return [(by_seed if source.has_seeds else by_round)[i] for i, (source, _) in enumerate(own)]


def _seated_alike(sources: Sequence[Source], parts: Sequence[Outcomes]) -> list[Outcomes]:
    """Tables may list White or Black first, but the same colour must have the first seat in all."""
    colours = [source.imported.first_seat if source.imported else "" for source in sources]
    by_rules = [_FIRST_SEATS.get(_game(source)) for source in sources]
    first = next((colour for colour in by_rules + colours if colour in _FIRST_SEATS.values()), "")
    return [
        part._replace(players=part.players[:, ::-1], returns=part.returns[:, ::-1])
        if {colour, first} == {"white", "black"}
        else part
        for colour, part in zip(colours, parts, strict=True)
    ]
