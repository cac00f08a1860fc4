"""The games of each kind of file, in the one form in which they are pooled."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.rng import mix
from arena.games.textfile import read_text
from arena.leagues.imports import exported, pgn, sgf, table
from arena.leagues.imports.exported import Exported
from arena.leagues.imports.imported import Flags, Imported
from arena.leagues.imports.layouts import WINNER_FIRST, Columns
from arena.leagues.ratings.comparisons import Floats
from arena.leagues.ratings.fronts import vectors
from arena.leagues.records import UNSEATED, Outcomes
from arena.leagues.store import GAME, Settings, Store, StoredEntrant

Incidents = Counter[tuple[str | None, str]]


def _none() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(frozen=True)
class Source:
    """Games from one file."""

    path: Path
    kind: str
    """Such as "PGN"; or "" for a results file."""
    names: Sequence[str]
    outcomes: Outcomes
    """Its players are places in `names`."""
    settings: Settings | None = None
    moves: Ints = field(default_factory=_none)
    """Hashes, for Arena's own games. They tell a game that stands in two files."""
    rounds: Ints = field(default_factory=_none)
    """They serve for that where an export lacks the seeds."""
    has_seeds: bool = True
    incidents: Callable[[Flags], Incidents] = lambda _: Counter()
    """Of the games that are not flagged."""
    vectors: dict[str, Floats] = field(default_factory=dict)
    entrants: Sequence[StoredEntrant] = ()
    read: dict[str, dict[str, set[str]]] = field(default_factory=dict)
    """By bot and by a file's name without its folder: the hashes of what it read."""
    imported: Imported | None = None
    """If the games are another program's."""


def read_file(path: Path, columns: Columns | None) -> tuple[str, Imported]:
    """The kind of a text file, and its games."""
    text, suffix = read_text(path), path.suffix.lower()
    if suffix == ".sgf" or re.match(r"\s*\(\s*;", text):
        encoding = sgf.declared_encoding(text)
        return "SGF", sgf.read(read_text(path, encoding) if encoding else text, path)
    if suffix == ".jsonl" or re.match(r'\s*\{\s*"', text):
        return "JSONL", Imported(exported=exported.from_jsonl(text, path))
    if suffix == ".pgn" or re.search(r'^\s*\[\w+ +"', text[:10_000], re.M):
        return "PGN", pgn.read(text, path)
    return "CSV", table.read(text, path, columns)


def from_store(path: Path, is_beside_exports: bool) -> Source:
    """Exports have moves in notation, so beside them the stored games are hashed by that too."""
    with Store(path) as store:
        settings, (ids, outcomes), entrants = store.settings(), store.outcomes(), store.entrants()
        moves, rounds, found = outcomes.fingerprint, _none(), vectors(store)
        files = store.files()
        if is_beside_exports and len(ids):
            games = (Exported.of(vars(game), settings) for game in store.games())
            # A running tournament may have added more.
            hashes = np.array([(game.moves, game.start, game.round) for game in games], np.int64)
            moves, starts, rounds = hashes[: len(ids)].T
            outcomes = outcomes._replace(fingerprint=mix(moves, starts))

    def incidents(left_out: Flags) -> Incidents:
        with Store(path) as store:
            return store.incidents(left_out=set(ids[left_out].tolist()))

    names, read = [entrant.name for entrant in entrants], dict[str, dict[str, set[str]]]()
    written = {file.path for file in files if file.is_written}
    for number, file, content, _ in files:
        if number != GAME and content is not None and file not in written:
            read.setdefault(names[number], {}).setdefault(Path(file).name, set()).add(content)
    return Source(
        path, "", names, outcomes, settings, moves, rounds, True, incidents, found, entrants, read
    )


def from_exports(games: Iterable[Exported], path: Path, kind: str, number: int) -> Iterator[Source]:
    """Joined exports give a source for each run. The file's `number` keeps made-up seeds apart."""
    runs: dict[tuple[int, int, bool], list[Exported]] = {}
    for game in games:
        runs.setdefault((id(game.settings), len(game.players), game.seed >= 0), []).append(game)
    return (_from_run(own, path, kind, number) for own in runs.values())


def _from_run(games: list[Exported], path: Path, kind: str, number: int) -> Source:
    settings, numbers = games[0].settings, dict[str, int]()
    players = np.array([[numbers.setdefault(n, len(numbers)) for n in g.players] for g in games])
    rounds, seeds, moves, starts = np.array([(g.round, g.seed, g.moves, g.start) for g in games]).T
    # A spreadsheet keeps 15 digits of a number, and fills the rest with zeros.
    long = seeds[seeds > 10**17]
    if not (has_seeds := games[0].seed >= 0 and (not len(long) or bool((long % 1000).any()))):
        seeds = mix(-1 - number, rounds)
    # A pairing is the entrants who met, however many seats each held.
    seated = np.sort(players, axis=1)
    pairings = mix((mix(seated) * (np.diff(seated, axis=1, prepend=-1) != 0)).sum(axis=1))
    forfeits, by_name = np.zeros(players.shape, bool), dict[str, list[list[float]]]()
    for row, game in enumerate(games):
        for seat, _ in game.incidents:
            if seat is not None:
                forfeits[row, seat] = True
        if game.objectives:
            by_name.setdefault(game.players[0], []).append(game.objectives)
    if len({len(vector) for own in by_name.values() for vector in own}) > 1:
        raise InputError(f"the games of {path} differ in their number of objectives")

    def incidents(left_out: Flags) -> Incidents:
        kept = (games[row] for row in np.flatnonzero(~left_out).tolist())
        return Counter(
            (None if seat is None else game.players[seat], reason)
            for game in kept
            for seat, reason in game.incidents
        )

    returns = np.array([game.returns for game in games])
    outcomes = Outcomes(pairings, seeds, players, returns, forfeits, mix(moves, starts))
    found = {name: np.array(own) for name, own in by_name.items()}
    return Source(
        path, kind, list(numbers), outcomes, settings, moves, rounds, has_seeds, incidents, found
    )


def from_import(found: Imported, path: Path, kind: str, number: int, is_seated: bool) -> Source:
    is_seated |= found.first_seat not in ("", WINNER_FIRST[0])
    count, returns = len(found.scores), 2 * found.scores - 1
    samples = np.arange(count) if found.samples is None else found.samples
    seeds = mix(-1 - number, 0, samples)
    prints = (
        seeds
        if found.fingerprints is None
        else np.where(found.fingerprints, found.fingerprints, seeds)
    )
    outcomes = Outcomes(
        np.full(count, 0 if is_seated else UNSEATED), seeds, found.players.astype(np.int32),
        np.stack([returns, -returns], axis=1), np.zeros((count, 2), bool), prints,
    )  # fmt: skip
    return Source(path, kind, found.names, outcomes, imported=found)
