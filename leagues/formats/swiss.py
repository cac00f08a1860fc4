"""The Swiss system: in each stage, entrants with like scores meet, and no two meet twice."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from arena.leagues.formats.format import Format, Played
from arena.leagues.schedule import Schedule

_BYE = -1
_MOST_TRIES = 20_000


class Swiss(Format):
    fixed = "games", "entrants"

    @property
    def length(self) -> int:
        """By default, two stages more than it takes to leave one entrant unbeaten."""
        count = len(self.field.names)
        return self.settings.stages or min(count - 1, math.ceil(math.log2(count)) + 2)

    @property
    def games(self) -> int:
        return self.length * (len(self.field.names) // 2) * 2 * self.rounds

    def stages(self, played: Played) -> Iterator[Schedule]:
        scores, met = np.zeros(len(self.run.names)), set[frozenset[int]]()
        for stage in range(self.length):
            ranked = sorted(self.field.names, key=lambda entrant: -scores[entrant])
            ranked = _folded(ranked) if stage == 0 else ranked
            if not (pairs := pair_up(ranked, met)):  # All have met, so they start afresh.
                pairs = pair_up(ranked, met := set())
            met |= set(map(frozenset, pairs))
            matches = [pair for pair in pairs if _BYE not in pair]
            yield (schedule := Schedule(self.field, matches, 2 * self.rounds, stage * self.rounds))
            scores += self.shares(schedule, played)
            scores[[max(pair) for pair in pairs if _BYE in pair]] += 1


def _folded(listed: list[int]) -> list[int]:
    """So that the upper half of the list meets the lower."""
    half = len(listed) // 2
    pairs = zip(listed[:half], listed[half:], strict=False)
    return [*itertools.chain.from_iterable(pairs), *listed[2 * half :]]


def pair_up(ranked: list[int], met: set[frozenset[int]]) -> list[tuple[int, int]]:
    """From the top, each takes the nearest whom it has not met, going back when that is a dead end.

    With an odd number, the lowest that has not had one gets a bye. Gives nothing if none is found.
    """

    def choices(free: list[int]) -> Iterator[tuple[int, int]]:
        pairs = ((free[0], other) for other in free[1:])
        options = ((_BYE, one) for one in reversed(free)) if len(free) % 2 else pairs
        return (pair for pair in options if frozenset(pair) not in met)

    pairs: list[tuple[int, int]] = []
    stack = [(ranked, choices(ranked))]
    for _ in range(_MOST_TRIES):
        if not stack or not stack[-1][0]:
            return pairs
        free, options = stack[-1]
        if pair := next(options, None):
            pairs.append(pair)
            rest = [one for one in free if one not in pair]
            stack.append((rest, choices(rest) if rest else iter(())))
        else:
            del stack[-1], pairs[-1:]
    return []
