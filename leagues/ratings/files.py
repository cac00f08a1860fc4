"""Rates the games of several files together. Entrants of one name are one entrant."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from arena.games.errors import InputError
from arena.games.rng import mix
from arena.games.textfile import read_text
from arena.leagues.imports import pgn, table
from arena.leagues.imports.imported import Imported
from arena.leagues.plan import own_anchors
from arena.leagues.ratings.fronts import fronts, vectors
from arena.leagues.ratings.results import Results, Run, Skipped, verify_anchors
from arena.leagues.ratings.sprt import Sprt
from arena.leagues.ratings.standings import rate
from arena.leagues.records import UNSEATED, Outcomes, join, take
from arena.leagues.request import Request
from arena.leagues.store import Settings, Store, StoredEntrant, is_database

MAX_PLAYERS = 5000
_NAMED_SKIPS = 10


def rate_files(paths: Sequence[Path], anchors: Mapping[str, float], request: Request) -> Results:
    if not paths:
        raise InputError("name at least one file of results, PGN or CSV")
    pool = _Pool()
    distinct = {path.resolve(): path for path in paths}.values()
    pool.add_stored([path for path in distinct if is_database(path)])
    for path in (path for path in distinct if not is_database(path)):
        pool.add_imported(path)
    notices = pool.notices + _skip_notices(pool.skipped)
    if not pool.names:
        return Results("no game", 0, [], "elo", None, [], None, notices, skipped=pool.skipped)
    run = pool.run()
    verify_anchors(anchors, run.names)
    if request.sprt and len(run.names) != 2:
        raise InputError(f"sprt compares two entrants, not {len(run.names):,}")
    sprt = Sprt(*request.sprt) if request.sprt else run.sprt
    if request.sprt_model and not sprt:
        raise InputError("sprt_model needs --sprt")
    run = replace(run, sprt=sprt, sprt_model=request.sprt_model or run.sprt_model)
    results = rate(run, join(pool.parts), anchors or pool.usual_anchors(), with_equilibria=True)
    skipped = pool.skipped if pool.imported else None
    return replace(results, notices=notices + results.notices, skipped=skipped)


class _Pool:
    def __init__(self) -> None:
        self.names: dict[str, int] = {}
        self.parts: list[Outcomes] = []
        self.notices: list[str] = []
        self.skipped: list[Skipped] = []
        self.imported: set[str] = set()
        """The kinds of file."""
        self._settings: Settings | None = None
        self._vectors: list[dict[str, np.ndarray]] = []
        self._incidents = Counter[tuple[str | None, str]]()

    def run(self) -> Run:
        if self._settings:
            found = fronts(self._vectors, list(self.names), self._settings.reference)
            return replace(Run.of(self._settings, list(self.names), self._incidents), fronts=found)
        kinds = " and ".join(sorted(self.imported))
        return Run(kinds, list(self.names), [0, 1], deterministic="PGN" in self.imported)

    def usual_anchors(self) -> dict[str, float]:
        return own_anchors(self._settings) if self._settings else {}

    def add_stored(self, paths: Sequence[Path]) -> None:
        known: dict[str, StoredEntrant] = {}
        parts, ids = [], []
        for path in paths:
            with Store(path) as store:
                settings, (own, outcomes) = store.settings(), store.outcomes()
                entrants = store.entrants()
                self._vectors.append(vectors(store))
            first = self._settings = self._settings or settings
            if (settings.game, settings.teams) != (first.game, first.teams):
                raise InputError(f"{path} holds games of {settings.game}, not {first.game}")
            if settings.rules != first.rules:
                raise InputError(f"{path} has rules {settings.rules}, not {first.rules}")
            for entrant in entrants:
                if known.setdefault(entrant.name, entrant)[2:] != entrant[2:]:
                    raise InputError(
                        f"{entrant.name} in {path} is not the entrant of that name before"
                    )
            numbers = self._numbers([entrant.name for entrant in entrants])
            parts.append(outcomes._replace(players=numbers[outcomes.players]))
            ids.append(own)
        if not parts:
            return
        outcomes = join(parts)
        keys = mix(outcomes.seed, outcomes.fingerprint, *outcomes.players.T)
        is_copy = np.ones(len(keys), bool)
        is_copy[np.unique(keys, return_index=True)[1]] = False
        self.parts.append(take(outcomes, np.flatnonzero(~is_copy)))
        marks = np.split(is_copy, np.cumsum([len(own) for own in ids[:-1]], dtype=int))
        for path, own, is_marked in zip(paths, ids, marks, strict=True):
            with Store(path) as store:
                self._incidents += store.incidents(left_out=set(own[is_marked].tolist()))
        if copies := is_copy.sum():
            self.notices.append(
                f"{copies:,} games stand in more than one file, and are counted once."
            )

    def add_imported(self, path: Path) -> None:
        text, ours = read_text(path), self._settings
        is_pgn = path.suffix.lower() == ".pgn" or re.search(r'^\s*\[\w+ +"', text[:10_000], re.M)
        if ours and (ours.teams != [0, 1] or ours.scored or (is_pgn and "chess" not in ours.game)):
            raise InputError(f"the games of {path} cannot be rated with those of {ours.game}")
        found = (pgn if is_pgn else table).read(text, path)
        if not len(found.scores) + len(found.skipped):
            raise InputError(f"{path} holds no games")
        self.imported.add("PGN" if is_pgn else "CSV")
        self.skipped += found.skipped
        self.notices += found.notices
        count, returns = len(found.scores), 2 * found.scores - 1
        seeds = mix(len(self.parts), found.samples)[:count]
        self.parts.append(
            Outcomes(
                np.full(count, 0 if found.is_seated else UNSEATED),
                seeds,
                self._players(found),
                np.stack([returns, -returns], axis=1),
                np.zeros((count, 2), bool),
                seeds if found.fingerprints is None else found.fingerprints,
            )
        )

    def _players(self, found: Imported) -> np.ndarray:
        """Numbered as they first appear. Imported names that differ only in case are one."""
        firsts = np.full(len(found.names), found.players.size)
        np.minimum.at(firsts, found.players.ravel(), np.arange(found.players.size))
        used = firsts.argsort()[: (firsts < found.players.size).sum()].tolist()
        spellings = {name.casefold(): name for name in self.names}
        names = [found.names[i] for i in used]
        names = [n if n in self.names else spellings.setdefault(n.casefold(), n) for n in names]
        numbers = np.zeros(len(found.names), np.int32)
        numbers[used] = self._numbers(names)
        return numbers[found.players]

    def _numbers(self, names: Sequence[str]) -> np.ndarray:
        numbers = [self.names.setdefault(name, len(self.names)) for name in names]
        if len(self.names) > MAX_PLAYERS:
            raise InputError(
                f"at most {MAX_PLAYERS:,} players are rated together, not {len(self.names):,}"
            )
        return np.array(numbers, np.int32)


def _skip_notices(skipped: Sequence[Skipped]) -> list[str]:
    if not skipped:
        return []
    reasons = Counter(one.reason for one in skipped).most_common(5)
    tally = "; ".join(f"{reason} ({count:,})" for reason, count in reasons)
    count, more = len(skipped), ["--json lists them all."] * (len(skipped) > _NAMED_SKIPS)
    head = f"{count:,} game{'s were' if count > 1 else ' was'} skipped: {tally}."
    return [head, *(f"Skipped {one}." for one in skipped[:_NAMED_SKIPS]), *more]
