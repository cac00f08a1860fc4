"""The results file: one SQLite database. docs/results.md describes its format."""

import contextlib
import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints
from arena.games.errors import InputError, RunError
from arena.leagues.insertion import insertions
from arena.leagues.records import FINISHED, Fixtures, Outcomes, Records, later_forfeits
from arena.leagues.scoresheet import Note, unpacked

Gather = Callable[[sqlite3.Cursor], Any]
FORMAT_VERSION = 2
GAME = -1
"""In place of an entrant's number, for a file that the game itself uses."""
_MAGIC, _APPLICATION_ID = b"SQLite format 3\0", b"ARNA"
_OTHER_KINDS = "csv", "epd", "htm", "html", "json", "jsonl", "pgn", "sgf", "tsv", "txt", "xlsx"
_PAGE_BYTES = 16_384
_PAGE = 20_000
"""Rows read in one transaction. A reader holds up a running tournament for no longer."""

_SCHEMA = (
    f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE entrants (
        id INTEGER PRIMARY KEY, name TEXT UNIQUE, spec TEXT, identity TEXT, content_hash TEXT)""",
    """CREATE TABLE games (
        id INTEGER PRIMARY KEY, pairing INTEGER, round INTEGER, seed INTEGER, players BLOB,
        returns BLOB, forfeit INTEGER, fingerprint INTEGER, seconds BLOB, opening INTEGER,
        reason TEXT, actions BLOB, moves TEXT, start TEXT, ending TEXT, notes BLOB,
        objectives BLOB)""",
    f"CREATE INDEX incidents ON games (reason) WHERE reason != '{FINISHED}'",
)
_UPGRADE = (
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE later_forfeits (game INTEGER, seat INTEGER, reason TEXT)",
    """CREATE TABLE files (
        entrant INTEGER, path TEXT, hash TEXT, is_written INTEGER, PRIMARY KEY (entrant, path))""",
)
"""From version 1, which is read as it is and upgraded when it is next written to."""
_ADJOURNED = "CREATE TABLE IF NOT EXISTS adjourned (players TEXT PRIMARY KEY, game TEXT NOT NULL)"


@dataclass(frozen=True)
class Settings:
    game: str
    """Its identity, which leaves out paths and defaults."""
    game_spec: str
    rules: str
    """The rules' version, and their origin if they are not ours."""
    teams: list[int]
    deterministic: bool
    scored: bool
    unlike_roles: bool
    action_type: str
    seed: int
    openings: int
    timeout: float
    format: str
    games: int
    """For each pairing, as last asked."""
    entrants: list[str]
    """By name, as last asked."""
    book: str
    """The path of the opening book, or ""."""
    tc: str | None
    margin: float
    resign: list[int] | None
    draw: list[int] | None
    sprt: list[float] | None
    sprt_model: str
    stages: int | None
    precision: float | None
    reference: list[float] | None
    """For hypervolumes; empty if the game names none, and None if it is not ranked by them."""
    book_hash: str = ""
    anchors: dict[str, float] = field(default_factory=dict)
    """As last asked."""
    secret_seed: int | None = None
    """Takes the place of `seed` once a bot that could exploit the deals has entered."""
    earlier_entrants: list[str] = field(default_factory=list)
    """Those from before then. Their games with each other go on from `seed`."""


class StoredEntrant(NamedTuple):
    name: str
    spec: str
    identity: str
    content_hash: str


class UsedFile(NamedTuple):
    """One that a bot or a user's game has opened, or that an engine is given."""

    entrant: int
    path: str
    hash: str | None
    """When it was first read, if it was."""
    is_written: bool


@dataclass(frozen=True)
class GameRecord:
    """One stored game. Lists other than `moves` run by seat."""

    id: int
    players: list[str]
    moves: list[str]
    returns: list[float]
    reason: str
    forfeit: int | None
    """The first seat that forfeited."""
    round: int
    seed: int
    opening: int
    """How many of the moves were played before the entrants took over."""
    start: str
    """What the game was set up from, such as a FEN; or "" for its usual start."""
    ending: str
    """More of how the rules ended it, such as "checkmate" or "B+3.5"."""
    notes: list[Note]
    """One for each move, or none."""
    objectives: list[float]
    """The vector return, in a game of one side that has several."""
    later_forfeits: list[dict[str, Any]] = field(default_factory=list)
    """The `seat` and `reason` of each forfeit while a stand-in played on."""


def is_database(path: Path) -> bool:
    """Or else it may be text. What cannot be read counts as one, which `Store` then refuses."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        header = file.read(len(_MAGIC))
        return header == _MAGIC or (not header and path.suffix.lower()[1:] not in _OTHER_KINDS)
    return True


def verify_name(path: Path) -> None:
    """Of a file to be made."""
    if (kind := path.suffix.lower()[1:]) in _OTHER_KINDS and not path.exists():
        raise InputError(
            f"results are stored as SQLite, not as {kind}: write --out {path.with_suffix('.db')}, "
            "from which `arena export` and `arena report` make other files"
        )


def _verify_ours(path: Path) -> None:
    """Judge by the header alone, because SQLite may change a database by opening it."""
    try:
        with path.open("rb") as file:
            header = file.read(100)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if 0 < len(header) < 100 and _MAGIC.startswith(header[: len(_MAGIC)]):
        raise InputError(f"{path} is damaged: it was cut short")
    if header and (not header.startswith(_MAGIC) or header[68:72] != _APPLICATION_ID):
        raise InputError(f"{path} is not an Arena results file")
    if int.from_bytes(header[60:64]) > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer version of Arena; upgrade to open it")


class Store:
    """A context manager. An empty file holds no run yet."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        if path.exists() or not create:
            _verify_ours(path)
        self.path = path
        self._db = sqlite3.connect(path.absolute(), timeout=60, isolation_level=None)
        self._read(f"PRAGMA page_size = {_PAGE_BYTES}")  # Only an empty file heeds it.
        ((page,),) = self._read("PRAGMA page_size")
        if path.stat().st_size % page and not Path(f"{path}-journal").exists():
            raise InputError(f"{path} is damaged: it was cut short")  # SQLite would read zeros.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def is_blank(self) -> bool:
        return not self._read("SELECT 1 FROM sqlite_master")

    def has_games(self) -> bool:
        return not self.is_blank() and bool(self._read("SELECT 1 FROM games LIMIT 1"))

    def settings(self) -> Settings:
        if self.is_blank():
            raise InputError(f"{self.path} holds no tournament")
        rows = self._read("SELECT name, value FROM settings")
        try:
            return Settings(**{name: json.loads(value) for name, value in rows})
        except (TypeError, ValueError):
            raise InputError(
                f"cannot read {self.path}: its settings are not this version's"
            ) from None

    def entrants(self) -> list[StoredEntrant]:
        """In the order of their numbers."""
        rows = self._read("SELECT name, spec, identity, content_hash FROM entrants ORDER BY id")
        return [StoredEntrant(*row) for row in rows]

    def files(self) -> list[UsedFile]:
        rows = self._read("SELECT * FROM files") if self._is_current() else []
        return [UsedFile(*row) for row in rows]

    def add_files(self, files: Sequence[UsedFile]) -> None:
        """The first hash of a file stands."""
        with self._transaction():
            self._db.executemany(
                "INSERT INTO files VALUES (?, ?, ?, ?) ON CONFLICT (entrant, path) DO UPDATE SET "
                "hash = coalesce(hash, excluded.hash), "
                "is_written = is_written OR excluded.is_written",
                files,
            )

    def outcomes(self) -> tuple[Ints, Outcomes]:
        """The ids of all games, and their outcomes."""
        seats = len(self.settings().teams)
        names = "id", "pairing", "seed", "players", "returns", "forfeit", "fingerprint"
        kinds = "i8", "i8", "i8", f"V{4 * seats}", f"V{8 * seats}", "i1", "i8"
        row = np.dtype(list(zip(names, kinds, strict=True)))
        pages = self._pages(", ".join(names[1:]), lambda cursor: np.fromiter(cursor, row))
        rows = np.concatenate([np.zeros(0, row), *pages])
        ids, pairing, seed, players, returns, first, prints = (rows[n].copy() for n in names)
        forfeits = first[:, None] == np.arange(seats)
        for id_, seat, _ in self._later_forfeits():  # A running tournament may have added games.
            forfeits[slice(*np.searchsorted(ids, [id_, id_ + 1])), seat] = True
        by_seat = players.view("<i4").reshape(-1, seats), returns.view("<f8").reshape(-1, seats)
        return ids, Outcomes(pairing, seed, *by_seat, forfeits, prints)

    def games(self, ids: Sequence[int] | None = None) -> Iterator[GameRecord]:
        """All, or those of a few ids that exist."""
        seats = len(self.settings().teams)
        columns = "players, moves, returns, reason, forfeit, round, seed, opening, start, ending, "
        columns += "notes, objectives"
        listed = ", ".join(f"{id_:d}" for id_ in ids or ())  # SQLite may bind as few as 999.
        chosen = f"SELECT id, {columns} FROM games WHERE id IN ({listed})"
        for page in self._pages(columns) if ids is None else [self._read(chosen)]:
            names = np.array([entrant.name for entrant in self.entrants()], object)
            later: dict[int, list[dict[str, Any]]] = {}
            for id_, seat, reason in self._later_forfeits():
                later.setdefault(id_, []).append({"seat": seat, "reason": reason})
            players = names[_unpack([row[1] for row in page], "<i4", seats)].tolist()
            returns = _unpack([row[3] for row in page], "<f8", seats).tolist()
            for i, (id_, _, moves, _, reason, forfeit, *rest, notes, vector) in enumerate(page):
                facts = id_, players[i], moves.split(), returns[i], reason
                extras = unpacked(notes), np.frombuffer(vector, "<f8").tolist() if vector else []
                first = forfeit if forfeit >= 0 else None
                yield GameRecord(*facts, first, *rest, *extras, later.get(id_, []))  # type: ignore[call-arg]

    def vectors(self) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """The entrant and the vector return of each game that has one."""
        pages = () if self.settings().reference is None else self._pages("players, objectives")
        rows = [row for page in pages for row in page if row[2]]
        players = np.frombuffer(b"".join(row[1][:4] for row in rows), "<i4")
        return players, _unpack(
            [row[2] for row in rows], "<f8", len(rows[0][2]) // 8 if rows else 1
        )

    def actions(self, id_: int) -> list[int]:
        ((packed,),) = self._read("SELECT actions FROM games WHERE id = ?", id_)
        return list(np.frombuffer(packed, self.settings().action_type).tolist())

    def costs(self, ids: Ints) -> tuple[NDArray[np.float32], Ints]:
        """For the games that `outcomes` gave: each seat's seconds, and the plies."""
        settings, found = self.settings(), [np.zeros((2, 0), np.int64)]
        seconds = [np.zeros((0, len(settings.teams)), np.float32)]
        for page in self._pages("seconds, length(actions)"):
            id_, blobs, sizes = zip(*page, strict=True)
            seconds.append(_unpack(blobs, "<f4", len(settings.teams)))
            found.append(np.array([id_, sizes]))
        all_ids, all_sizes = np.concatenate(found, axis=1)
        rows = np.searchsorted(all_ids, ids)  # A running tournament may have added more.
        plies = all_sizes[rows] // np.dtype(settings.action_type).itemsize
        return np.concatenate(seconds)[rows], plies

    def last_id(self) -> int:
        return int(self._read("SELECT max(id) FROM games")[0][0] or 0)

    def count(self, pairing: int) -> int:
        return int(self._read("SELECT count(*) FROM games WHERE pairing = ?", pairing)[0][0])

    def incidents(self, left_out: Collection[int] = ()) -> Counter[tuple[str | None, str]]:
        """Games that did not finish by the rules, by who forfeited, if anyone, and the reason."""
        query = f"SELECT id, players, forfeit, reason FROM games WHERE reason != '{FINISHED}'"
        later = "SELECT id, players, seat, l.reason FROM later_forfeits l JOIN games ON id = game"
        rows = self._read(
            f"{query} UNION ALL {later}" if self._is_current() else query,
            gather=lambda cursor: Counter(row[1:] for row in cursor if row[0] not in left_out),
        )
        entrants, found = self.entrants(), Counter[tuple[str | None, str]]()
        for (players, seat, reason), count in sorted(rows.items()):
            guilty = entrants[np.frombuffer(players, "<i4")[seat]].name if seat >= 0 else None
            found[guilty, reason] += count
        return found

    def begin(self, settings: Settings, entrants: Sequence[StoredEntrant]) -> None:
        """Record what is asked for now. `entrants` starts with those already stored."""
        with self._transaction():
            for statement in _SCHEMA if self.is_blank() else ():
                self._db.execute(statement)
            for statement in () if self._is_current() else _UPGRADE:
                self._db.execute(statement)
            values = [(name, json.dumps(value)) for name, value in asdict(settings).items()]
            self._db.executemany("REPLACE INTO settings VALUES (?, ?)", values)
            self._db.execute("DELETE FROM entrants")
            self._db.execute("DELETE FROM files WHERE NOT EXISTS (SELECT 1 FROM games)")
            rows = [(number, *entrant) for number, entrant in enumerate(entrants)]
            self._db.executemany("INSERT INTO entrants VALUES (?, ?, ?, ?, ?)", rows)

    def adjourn(self, players: str, game: dict[str, Any]) -> None:
        """Keep an unfinished game, in place of any other of these players."""
        with self._transaction():
            self._db.execute(_ADJOURNED)
            self._db.execute("REPLACE INTO adjourned VALUES (?, ?)", (players, json.dumps(game)))

    def adjourned(self, players: str) -> dict[str, Any] | None:
        if not self._read("SELECT 1 FROM sqlite_master WHERE name = 'adjourned'"):
            return None
        rows = self._read("SELECT game FROM adjourned WHERE players = ?", players)
        return json.loads(rows[0][0]) if rows else None

    def add(self, fixtures: Fixtures, records: Records, resumed: str | None = None) -> None:
        """Store whole rounds: all of them or, if the process is killed, none.

        `resumed` names players whose adjourned game, if they have one, has now ended.
        """
        with self._transaction():
            if resumed:
                self._db.execute(_ADJOURNED)
                self._db.execute("DELETE FROM adjourned WHERE players = ?", (resumed,))
            for statement, values in insertions("games", (*fixtures, *records[:-1])):
                self._db.execute(statement, values)
            later = [(int(fixtures.id[row]), *rest) for row, *rest in later_forfeits(records)]
            self._db.executemany("INSERT INTO later_forfeits VALUES (?, ?, ?)", later)

    def withdraw(self, games: Ints, entrants: list[int]) -> None:
        """Take back these games, by id, and what is known of these entrants' files."""
        with self._transaction():
            self._db.executemany("DELETE FROM games WHERE id = ?", games[:, None].tolist())
            self._db.executemany("DELETE FROM files WHERE entrant = ?", zip(entrants))

    def _is_current(self) -> bool:
        return bool(self._read("PRAGMA user_version") == [(FORMAT_VERSION,)])

    def _later_forfeits(self) -> list[tuple[int, int, str]]:
        return self._read("SELECT * FROM later_forfeits") if self._is_current() else []

    def _pages(self, columns: str, gather: Gather = list) -> Iterator[Any]:
        query, last = f"SELECT id, {columns} FROM games WHERE id > ? ORDER BY id LIMIT {_PAGE}", 0
        while len(page := self._read(query, last, gather=gather)):
            last = int(page[-1][0])
            yield page

    def _read(self, query: str, *values: object, gather: Gather = list) -> Any:
        try:
            return gather(self._db.execute(query, values))
        except sqlite3.OperationalError as error:
            raise InputError(f"cannot read {self.path}: {error}") from None
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path} is damaged: {error}") from None

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield
        except sqlite3.DatabaseError as error:
            raise RunError(f"cannot write {self.path}: {error}") from None


def _unpack(blobs: Sequence[bytes], dtype: str, seats: int) -> NDArray[Any]:
    return np.frombuffer(b"".join(blobs), dtype).reshape(-1, seats)
