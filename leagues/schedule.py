"""Who meets whom, in which seats and on which seeds.

A round is one seed played by one pairing, with its entrants rotated through the teams.
"""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.rng import digest, mix, one_way
from arena.leagues.records import Fixtures, Outcomes

MAX_ENTRANTS = 1000
MAX_PAIRINGS = 500_000
MAX_GAMES = 20_000_000
_TILE = 12


class Field(NamedTuple):
    """What stays the same for all of a tournament's schedules."""

    teams: Sequence[int]
    names: Mapping[int, str]
    """Of the entrants who play, by their numbers, in the order listed."""
    seed: int
    secret_seed: int | None = None
    earlier: Collection[str] = ()
    """As in `Settings`."""

    @property
    def pairing_size(self) -> int:
        return min(len(self.names), max(self.teams) + 1)

    def seeds(self, rounds: Ints, salts: Ints | int = 0) -> tuple[Ints, Ints]:
        """Of these rounds: for pairings of `earlier` entrants, and for the others."""
        seeds, secret = mix(self.seed, rounds), self.secret_seed
        return seeds, seeds if secret is None else one_way(secret, salts, rounds)


class Schedule:
    """Some pairings, and as many rounds for each. These are numbered across pairings, then on."""

    def __init__(
        self,
        field: Field,
        pairings: Sequence[Sequence[int]],
        games: int,
        firsts: Ints | int = 0,
        own_deals: bool = False,
    ) -> None:
        """`games` are for each pairing, and `firsts` are the rounds that they begin with.

        With `own_deals`, no two pairings share a secret seed. A bot would need a new process for
        each time that it met one again.
        """
        self._teams, self._field, names = np.array(field.teams), field, field.names
        self.size = len(pairings[0])
        """The entrants in a pairing, and so the games in a round."""
        self.rounds = len(pairings) * math.ceil(games / self.size)
        verify_size(self.rounds * self.size, len(pairings))
        # Neighbouring pairings share entrants, so that a worker can keep their players.
        order = np.lexsort(np.array(pairings).T[::-1] // _TILE)
        self._firsts = np.broadcast_to(firsts, len(pairings))[order]
        # Sorted by name, so that the order in which entrants are listed changes no game.
        pairings = [sorted(pairings[i], key=names.__getitem__) for i in order.tolist()]
        self._entrants = np.array(pairings, np.int32)
        labels = ("\n".join(names[entrant] for entrant in pairing) for pairing in pairings)
        self._hashes = np.array([digest(label.encode()) for label in labels])
        self._salts = self._hashes * own_deals
        earlier = [number for number, name in names.items() if name in field.earlier]
        self._is_earlier = np.all(np.isin(self._entrants, earlier), axis=1)

    @classmethod
    def round_robin(cls, field: Field, games: int) -> Self:
        return cls._limited(field, itertools.combinations(field.names, field.pairing_size), games)

    @classmethod
    def gauntlet(cls, field: Field, games: int) -> Self:
        """Only the pairings that hold the first entrant."""
        (first, *rest), size = field.names, field.pairing_size
        if size == 1:
            return cls.round_robin(field, games)
        pairings = ((first, *others) for others in itertools.combinations(rest, size - 1))
        return cls._limited(field, pairings, games)

    @classmethod
    def _limited(cls, field: Field, pairings: Iterator[Sequence[int]], games: int) -> Self:
        listed = list(itertools.islice(pairings, MAX_PAIRINGS + 1))
        verify_size(0, len(listed))
        return cls(field, listed, games, own_deals=field.pairing_size > 1)

    def missing(self, stored: Outcomes) -> Ints:
        """The numbers of the rounds that are not among the stored games."""
        numbers = np.arange(self.rounds)
        if not len(stored.seed):
            return numbers
        return numbers[~np.isin(self._keys(), mix(stored.pairing, stored.seed))]

    def rows(self, stored: Outcomes) -> Ints:
        """Where its games are among the stored ones."""
        return np.flatnonzero(np.isin(mix(stored.pairing, stored.seed), self._keys()))

    def entrants(self, rounds: Ints) -> Ints:
        """[rounds, size]"""
        return self._entrants[rounds % len(self._entrants)]  # type: ignore[return-value]

    def fixtures(self, rounds: Ints, ids: Ints) -> Fixtures:
        round_, pairing = self._places(rounds)
        seeds, circle = self._seeds(round_, pairing), self._entrants[pairing]
        if self.size > 2:  # Rotation keeps neighbours, so each round seats them in a new order.
            order = mix(seeds[:, None], np.arange(self.size)).argsort()
            circle = np.take_along_axis(circle, order, axis=1)
        places = (np.arange(self.size)[:, None] + self._teams) % self.size
        pairings, round_, seeds = np.repeat(
            [self._hashes[pairing], round_, seeds], self.size, axis=1
        )
        return Fixtures(ids, pairings, round_, seeds, circle[:, places].reshape(len(ids), -1))

    def _places(self, rounds: Ints) -> tuple[Ints, Ints]:
        """The tournament's number for each round, and its pairing."""
        later, pairing = np.divmod(rounds, len(self._hashes))
        return self._firsts[pairing] + later, pairing

    def _keys(self) -> Ints:
        round_, pairing = self._places(np.arange(self.rounds))
        return mix(self._hashes[pairing], self._seeds(round_, pairing))

    def _seeds(self, round_: Ints, pairing: Ints) -> Ints:
        return np.where(self._is_earlier[pairing], *self._field.seeds(round_, self._salts[pairing]))


def verify_size(games: int, pairings: int = 0) -> None:
    if pairings > MAX_PAIRINGS or games > MAX_GAMES:
        raise InputError(
            f"a run is limited to {MAX_GAMES:,} games and {MAX_PAIRINGS:,} pairings; "
            "ask for fewer games or entrants"
        )
