"""Everything that a tournament's table says, as plain data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, is_dataclass
from typing import Any

from arena.leagues.store import Settings

MODEL = (
    "Bradley-Terry; a draw is half a win; seat advantage fitted; weak prior; "
    "95% intervals with each round as one sample"
)


@dataclass(frozen=True)
class Standing:
    name: str
    elo: float
    low: float
    """With `high`, the 95% interval."""
    high: float
    games: int
    points: float
    """Each game gives up to one: the share of its opponents outdone, a draw counting half."""
    forfeits: int
    mean_return: float
    """Summed over a team's seats, and averaged over the teams and games played."""
    return_low: float | None
    """With `return_high`, its 95% interval, where the margin matters and two rounds differ."""
    return_high: float | None


@dataclass(frozen=True)
class Match:
    first: str
    """The entrant named first, from whose side the rest is told."""
    elo: float
    error: float
    """Half the width of the 95% interval."""
    los: float
    """The likelihood of superiority, in percent."""


@dataclass(frozen=True)
class CrossTable:
    """Rows and columns follow the standings."""

    points: list[list[float]]
    """Of the row's entrant against the column's."""
    games: list[list[int]]
    """Comparisons, where a game has more than two teams."""


@dataclass(frozen=True)
class Results:
    game: str
    games: int
    standings: list[Standing]
    """Best first."""
    order: str
    """What best means: "elo", or "mean_return" where the margin matters."""
    cross_table: CrossTable
    seat_advantage: list[float]
    """In Elo points, for each team, around a mean of 0."""
    match: Match | None
    """Given when there are two entrants."""
    notices: list[str]
    """Reasons to doubt the table."""
    model: str = MODEL
    out: str | None = None
    """The results file."""

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        fields = {key: value for key, value in vars(self).items() if value is not None}
        nested = {key: vars(value).copy() for key, value in fields.items() if is_dataclass(value)}
        return fields | nested | {"standings": [asdict(row) for row in self.standings]}


@dataclass(frozen=True)
class Run:
    """What ratings need to know of a run, besides its games."""

    game: str
    names: Sequence[str]
    """By entrants' numbers."""
    teams: Sequence[int]
    deterministic: bool
    scored: bool = False
    unlike_roles: bool = False
    lead: int = 0
    """The entrant from whose side a match is told."""
    incidents: Counter[tuple[str | None, str]] = field(default_factory=Counter)
    """Games that the rules did not finish, by who forfeited, if anyone, and the reason."""

    @classmethod
    def of(
        cls, settings: Settings, names: list[str], incidents: Counter[tuple[str | None, str]]
    ) -> "Run":
        traits = settings.teams, settings.deterministic, settings.scored, settings.unlike_roles
        return cls(settings.game, names, *traits, names.index(settings.entrants[0]), incidents)
