"""Each entrant's games, rounds, forfeits and returns, gathered block by block."""

import numpy as np

from arena.games.batch import Ints
from arena.games.rng import mix
from arena.leagues.ratings.comparisons import Floats, Sides
from arena.leagues.records import Outcomes


class Totals:
    def __init__(self, entrants: int, with_rounds: bool) -> None:
        self._entrants, self._with_rounds = entrants, with_rounds
        self.games, self.forfeits, self._teams = np.zeros((3, entrants), np.int64)
        self._returns = np.zeros(entrants)
        self._rounds: list[tuple[Ints, Ints]] = []
        """For each entrant and seed: who, and a hash of its games."""

    def add(self, block: Outcomes, sides: Sides) -> None:
        count, who = self._entrants, sides.entrants.ravel()
        seated = np.sort(sides.entrants, axis=1)
        self.games += np.bincount(seated[np.diff(seated, axis=1, prepend=-1) != 0], minlength=count)
        self.forfeits += np.bincount(block.players[block.forfeits], minlength=count)
        self._teams += np.bincount(who, minlength=count)
        self._returns += np.bincount(who, sides.returns.ravel(), count)
        if self._with_rounds:
            keys = mix(block.seed[:, None], sides.entrants).ravel()
            _, first, round_ = np.unique(keys, return_index=True, return_inverse=True)
            prints, places = np.zeros(len(first), np.int64), np.arange(seated.shape[1])
            np.add.at(
                prints, round_, mix(block.fingerprint[:, None], sides.entrants, places).ravel()
            )
            self._rounds.append((who[first].astype(np.int64), prints))

    @property
    def means(self) -> Floats:
        return self._returns / np.maximum(self._teams, 1)

    def rounds(self, distinct: bool = False) -> Ints:
        """Each entrant's seeds, or only those whose games repeat no other's."""
        who, prints = map(np.concatenate, zip(*self._rounds, strict=True))
        counted = who[np.unique(prints, return_index=True)[1]] if distinct else who
        return np.bincount(counted, minlength=self._entrants)
