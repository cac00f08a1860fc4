"""How a training run stands, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from arena.leagues.ratings.results import Standing
from arena.leagues.training.merit import Merit, measure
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
    """Where the margin matters, it allows for whom the snapshot met."""
    opponents: dict[str, float]
    figures: dict[str, float]
    return_low: float | None = None
    """With `return_high`, its 95% interval, where the margin matters and two rounds differ."""
    return_high: float | None = None

    @classmethod
    def of(cls, snapshot: Snapshot, row: Standing) -> "Rating":
        origin = snapshot.learner, snapshot.steps, snapshot.seconds, snapshot.parent, snapshot.kept
        rating = row.elo, row.low, row.high, row.games, row.mean_return
        rest = snapshot.opponents, snapshot.figures, row.return_low, row.return_high
        return cls(snapshot.number, *origin, *rating, *rest)

    def merit(self, scored: bool) -> Merit:
        return Merit.of(self, scored)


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
    scored: bool
    """Whether the margin matters, so that returns measure progress and Elo does not."""
    anchor_returns: Mapping[str, float]
    best: Mapping[str, int | str] = field(default_factory=dict)
    """The `snapshot` option of each learner's best agent. The first is the folder's default."""

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        fields = {"steps": self.steps, "seconds": self.seconds, "agent": self.agent, **self.figures}
        league = {"rating_seconds": self.rating_seconds, "anchors": self.anchors}
        league |= {"measure": measure(self.scored), "anchor_returns": self.anchor_returns}
        return fields | (
            league | {"snapshots": list(map(asdict, self.snapshots))} if self.anchors else {}
        )
