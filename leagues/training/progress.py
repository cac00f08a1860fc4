"""How a training run stands, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from arena.leagues.ratings.results import Standing
from arena.leagues.training.pool import Snapshot


@dataclass(frozen=True)
class Rating:
    """Of a snapshot, fitted with all games so far."""

    snapshot: int
    learner: str
    steps: int
    seconds: float
    parent: int | None
    kept: bool
    """Whether it can still be played."""
    elo: float
    low: float
    """With `high`, the 95% interval."""
    high: float
    games: int
    mean_return: float
    opponents: dict[str, float]
    figures: dict[str, float]

    @classmethod
    def of(cls, snapshot: Snapshot, row: Standing) -> "Rating":
        origin = snapshot.learner, snapshot.steps, snapshot.seconds, snapshot.parent, snapshot.kept
        rating = row.elo, row.low, row.high, row.games, row.mean_return
        return cls(snapshot.number, *origin, *rating, snapshot.opponents, snapshot.figures)


@dataclass(frozen=True)
class Training:
    steps: int
    seconds: float
    """Of training and rating, over all the times that the run was started."""
    agent: str
    """The spec that enters the result in a tournament."""
    game: str
    figures: Mapping[str, Any]
    """What the learner reports. Where there are several, each name begins with its learner's."""
    done: float
    """The share of the steps or of the minutes asked for, whichever is further on."""
    rating_seconds: float
    snapshots: Sequence[Rating]
    anchors: Mapping[str, float]
    """The Elo of the anchors and fixed members."""
    solo: bool
    """Whether entrants play apart, so that mean returns can be compared."""

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        fields = {"steps": self.steps, "seconds": self.seconds, "agent": self.agent, **self.figures}
        league = {"rating_seconds": self.rating_seconds, "anchors": self.anchors}
        return fields | (
            league | {"snapshots": list(map(asdict, self.snapshots))} if self.anchors else {}
        )
