"""Each entrant's games, forfeits and mean return, gathered block by block."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from arena.games.rng import mix
from arena.leagues.ratings.comparisons import Floats, Sides
from arena.leagues.records import Outcomes


class Totals:
    def __init__(self, entrants: int, with_intervals: bool) -> None:
        self._entrants, self._with_intervals = entrants, with_intervals
        self.games, self.forfeits, self._teams = np.zeros((3, entrants), np.int64)
        self._returns = np.zeros(entrants)
        self._samples: list[tuple[NDArray[Any], ...]] = []
        """For each entrant and seed: who, its returns, its teams, and a hash of its games."""

    def add(self, block: Outcomes, sides: Sides) -> None:
        count, who = self._entrants, sides.entrants.ravel()
        seated = np.sort(sides.entrants, axis=1)
        self.games += np.bincount(seated[np.diff(seated, axis=1, prepend=-1) != 0], minlength=count)
        self.forfeits += np.bincount(block.players[block.forfeits], minlength=count)
        self._teams += np.bincount(who, minlength=count)
        self._returns += np.bincount(who, sides.returns.ravel(), count)
        if self._with_intervals:
            keys = mix(block.seed[:, None], sides.entrants).ravel()
            _, first, sample = np.unique(keys, return_index=True, return_inverse=True)
            prints, places = np.zeros(len(first), np.int64), np.arange(seated.shape[1])
            np.add.at(
                prints, sample, mix(block.fingerprint[:, None], sides.entrants, places).ravel()
            )
            returns, teams = np.bincount(sample, sides.returns.ravel()), np.bincount(sample)
            self._samples.append((who[first], returns, teams, prints))

    @property
    def means(self) -> Floats:
        return self._returns / np.maximum(self._teams, 1)

    def margins(self, deterministic: bool) -> Floats:
        """Half the width of each mean's 95% interval; NaN where fewer than two rounds differ."""
        count = self._entrants
        if not self._samples:
            return np.full(count, np.nan)
        who, returns, teams, prints = map(np.concatenate, zip(*self._samples, strict=True))
        scatter = np.bincount(who, (returns - teams * self.means[who]) ** 2, count)
        distinct = who[np.unique(prints, return_index=True)[1]] if deterministic else who
        rounds, freedom = (
            np.bincount(who, minlength=count),
            np.bincount(distinct, minlength=count) - 1,
        )
        errors = np.sqrt(scatter * rounds / np.maximum(freedom, 1)) / np.maximum(self._teams, 1)
        return special.stdtrit(freedom, 0.975) * errors  # type: ignore[no-any-return]
