"""Who meets whom, in which seats and on which seeds.

A round is one seed played by one pairing, with its entrants rotated through the teams.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.rng import digest, mix
from arena.leagues.records import Fixtures, Outcomes

MAX_ENTRANTS = 1000
MAX_PAIRINGS = 500_000
MAX_GAMES = 20_000_000
_TILE = 12


def _round_robin(entrants: Sequence[int], size: int) -> Iterator[tuple[int, ...]]:
    return itertools.combinations(entrants, size)


def _gauntlet(entrants: Sequence[int], size: int) -> Iterator[tuple[int, ...]]:
    if size == 1:
        return _round_robin(entrants, size)
    return ((entrants[0], *others) for others in _round_robin(entrants[1:], size - 1))


FORMATS: dict[str, Callable[[Sequence[int], int], Iterator[tuple[int, ...]]]] = {
    "round-robin": _round_robin,
    "gauntlet": _gauntlet,
}


class Schedule:
    """All the rounds that a tournament asks for, numbered across pairings and then onwards."""

    def __init__(
        self, game: Game[Any], names: dict[int, str], form: str, games: int, seed: int
    ) -> None:
        self._teams, self._seed = np.array(game.team_of), seed
        self.size = min(len(names), game.sides)
        """The entrants in a pairing, and so the games in a round."""
        pairings = list(itertools.islice(FORMATS[form](list(names), self.size), MAX_PAIRINGS + 1))
        self.rounds = len(pairings) * math.ceil(games / self.size)
        if len(pairings) > MAX_PAIRINGS or self.rounds * self.size > MAX_GAMES:
            raise InputError(
                f"a run is limited to {MAX_GAMES:,} games and {MAX_PAIRINGS:,} pairings; "
                "ask for fewer games or entrants"
            )
        # Neighbouring pairings share entrants, so that a worker can keep their players.
        pairings.sort(key=lambda pairing: [entrant // _TILE for entrant in pairing])
        # Sorted by name, so that the order in which entrants are listed changes no game.
        pairings = [tuple(sorted(pairing, key=names.__getitem__)) for pairing in pairings]
        self._entrants = np.array(pairings, np.int32)
        labels = ("\n".join(names[entrant] for entrant in pairing) for pairing in pairings)
        self._hashes = np.array([digest(label.encode()) for label in labels])

    def missing(self, stored: Outcomes) -> Ints:
        """The numbers of the rounds that are not among the stored games."""
        numbers = np.arange(self.rounds)
        if not len(stored.seed):
            return numbers
        round_, pairing = np.divmod(numbers, len(self._hashes))
        wanted = mix(self._hashes[pairing], mix(self._seed, round_))
        return numbers[~np.isin(wanted, mix(stored.pairing, stored.seed))]

    def entrants(self, rounds: Ints) -> Ints:
        """[rounds, size]"""
        return self._entrants[rounds % len(self._entrants)]  # type: ignore[return-value]

    def fixtures(self, rounds: Ints, ids: Ints) -> Fixtures:
        round_, pairing = np.divmod(rounds, len(self._hashes))
        seeds, circle = mix(self._seed, round_), self._entrants[pairing]
        if self.size > 2:  # Rotation keeps neighbours, so each round seats them in a new order.
            order = mix(seeds[:, None], np.arange(self.size)).argsort()
            circle = np.take_along_axis(circle, order, axis=1)
        places = (np.arange(self.size)[:, None] + self._teams) % self.size
        pairings, round_, seeds = np.repeat(
            [self._hashes[pairing], round_, seeds], self.size, axis=1
        )
        return Fixtures(ids, pairings, round_, seeds, circle[:, places].reshape(len(ids), -1))
