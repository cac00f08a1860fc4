"""How good an entrant is at what the game is played for: returns if the margin matters, or Elo."""

import math
from typing import Any, NamedTuple, Self


def measure(scored: bool) -> str:
    """The name of the deciding field of a `Standing` or a `Rating`."""
    return "mean_return" if scored else "elo"


class Merit(NamedTuple):
    low: float
    """With `high`, the 95% interval, which is a point where the games did not vary."""
    value: float
    high: float

    @classmethod
    def of(cls, row: Any, scored: bool) -> Self:
        """From a `Standing` or a `Rating`."""
        if not scored:
            return cls(row.low, row.elo, row.high)
        low, high = (row.mean_return if x is None else x for x in (row.return_low, row.return_high))
        return cls(low, row.mean_return, high)

    def exceeds(self, other: "Merit") -> bool:
        """By more than the error of their difference, and than rounding."""
        error = math.hypot(self.value - self.low, other.high - other.value)
        return self.value - other.value > error + 1e-9
