"""Keeps a table's games in a results file, which may also hold a tournament's."""

import secrets
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arena.agents.agent import Opened
from arena.agents.registry import Entrant
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.registry import GameSource
from arena.games.rng import digest, mix
from arena.leagues import bot_files, game_files
from arena.leagues.plan import enrol, new_settings, verify_tournament
from arena.leagues.records import Fixtures, Records
from arena.leagues.request import Request
from arena.leagues.schedule import Field
from arena.leagues.store import Store, StoredEntrant
from arena.leagues.stored_rules import verify_unedited


class Adjourned(NamedTuple):
    """A game to be gone on with."""

    names: list[str]
    """By seat."""
    seed: int
    actions: list[int]
    """The seats' own. Chance's follow from the seed."""
    seconds: list[float]
    rulings: Sequence[Sequence[Any]] = ()
    """The referee's, on those for whom a stand-in plays."""
    is_resumed: bool = False
    """Whether a game of Go has gone on after a dispute over dead stones."""
    dead: Sequence[int] | None = None
    """The stones that are marked, if a person has changed the marks."""


class Scorebook:
    """The file is made only once there is something to keep."""

    def __init__(
        self,
        path: Path,
        source: GameSource,
        game: Game[Any],
        entrants: Sequence[Entrant],
        seed: int | None,
    ) -> None:
        self.path, self._game, self._entrants = path, game, list(entrants)
        self._seed = secrets.randbits(62) if seed is None else seed
        names = sorted({entrant.name for entrant in entrants})
        request = Request(seed=self._seed if game.sides == 1 else None)
        self._settings = new_settings(source, game, request, None, names)
        self._stored: list[StoredEntrant] = []
        self._key = "\n".join([source.identity, self._settings.rules, *names])
        self.adjourned: Adjourned | None = None
        self.round = 0
        """How many games these entrants have finished here."""
        if path.exists():
            with Store(path) as store:
                self._read(store)

    def next_seed(self, tries: int) -> int:
        """Entrants that play apart are compared seed by seed, so they take the file's seeds."""
        if self._game.sides == 1:
            field = Field([0], {}, self._settings.seed, self._settings.secret_seed)
            return int(field.seeds(np.array([self.round]))[1][0])
        return int(mix(self._seed, self.round, tries)[0])

    def adjourn(self, game: Adjourned) -> None:
        with Store(self.path, create=True) as store:
            if store.is_blank():
                store.begin(self._settings, enrol([], self._entrants))
            store.adjourn(self._key, game._asdict())
        self.adjourned = game

    def add(
        self,
        seating: Sequence[Entrant],
        seed: int,
        records: Records,
        opened: Collection[tuple[str, Opened]],
    ) -> None:
        """`opened` are the files that entrants have used, with their names."""
        players = self._teams(seating)
        self._stored = enrol(self._stored, self._entrants)
        names = [entrant.name for entrant in self._stored]
        self._stored += [team for team in dict.fromkeys(players) if team.name not in names]
        numbers = [[entrant.name for entrant in self._stored].index(p.name) for p in players]
        with Store(self.path, create=True) as store:
            store.begin(self._settings, self._stored)
            files = [(names.index(name), file) for name, file in opened]
            bot_files.note(store, self._numbered(), files)
            id_, pairing, round_, seeds = np.array(
                [[store.last_id() + 1], [self._pairing], [self.round], [seed]]
            )
            fixtures = Fixtures(id_, pairing, round_, seeds, np.array([numbers], np.int32))
            store.add(fixtures, records, resumed=self._key)
        self.round, self.adjourned = self.round + 1, None

    @property
    def _pairing(self) -> int:
        """Unlike any of a tournament, whose rounds these games must not be taken for."""
        return digest(self._key.encode())

    def _numbered(self) -> dict[int, Entrant]:
        """The entrants by their numbers in the file, which refuses one that has changed."""
        names = [entrant.name for entrant in enrol(self._stored, self._entrants)]
        return {names.index(entrant.name): entrant for entrant in self._entrants}

    def _read(self, store: Store) -> None:
        if store.is_blank():
            return
        if store.has_games():
            old = store.settings()
            verify_tournament(old)
            if old.sprt:
                raise InputError(f"{self.path} holds a test of two entrants; choose another --out")
            if old.game == self._settings.game:
                verify_unedited(old, self._settings.rules, "undo the edit or choose another --out")
                game_files.verify(store, self._settings.game_spec)
            for name in ("game", "rules"):
                if (was := getattr(old, name)) != (now := getattr(self._settings, name)):
                    raise InputError(
                        f"{self.path} has {name} {was}, not {now}; choose another --out"
                    )
            self._settings, self._stored = old, store.entrants()
            bot_files.verify(store, self._numbered())
            self.round = store.count(self._pairing)
        if fields := store.adjourned(self._key):
            self.adjourned = Adjourned(**fields)

    def _teams(self, seating: Sequence[Entrant]) -> list[StoredEntrant]:
        """By seat. A team has one rating, so unlike partners are one entrant with both names."""
        team_of, entries = self._game.team_of, [enrol([], [entrant])[0] for entrant in seating]
        teams = (
            sorted({entry for entry, each in zip(entries, team_of, strict=True) if each == team})
            for team in team_of
        )
        return [StoredEntrant(*map(" + ".join, zip(*team, strict=True))) for team in teams]
