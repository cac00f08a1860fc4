"""Everything that a tournament's table says, as plain data."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from typing import Any

from arena.games.errors import InputError, unknown
from arena.leagues.ratings.fronts import Fronts
from arena.leagues.ratings.sprt import RETURNS, Sprt
from arena.leagues.store import Settings

MODEL = (
    "Bradley-Terry; a draw is half a win; seat advantage fitted; weak prior; "
    "95% intervals with each round as one sample"
)
RETURNS_MODEL = (
    "Least squares on returns, which are those to expect of a full round robin; "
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
    """A team's, summed over its seats. Where the margin matters, it allows for whom it met."""
    return_low: float | None
    """With `return_high`, its 95% interval, where the margin matters and two rounds differ."""
    return_high: float | None
    observed_return: float
    """The plain mean, over the teams and games played."""
    hypervolume: float | None = None
    """With several objectives: that of `front`, the best of its games' vector returns."""
    front: list[list[float]] | None = None


@dataclass(frozen=True)
class Match:
    first: str
    """The entrant named first, from whose side the rest is told."""
    elo: float
    error: float
    """Half the width of the 95% interval."""
    los: float
    """The likelihood of superiority, in percent."""
    nelo: float
    """Normalized Elo: the lead in standard deviations of a game's result, scaled to be like Elo."""
    nelo_error: float
    pentanomial: list[int]
    """The pairs of games in which it scored 0, 0.5, 1, 1.5 and 2."""
    sprt: dict[str, Any] | None = None
    """The test's `elo0`, `elo1`, `alpha`, `beta`, `model` and `bounds`."""
    llr: float | None = None
    decision: str | None = None
    """Either "H0" or "H1", once the test has ended."""
    lead: float | None = None
    """Where the margin matters: its mean return less the other's. All figures then rest on that."""
    lead_error: float | None = None

    def lines(self) -> list[str]:
        """As the terminal and the report say it."""
        pairs = f"; pairs with 0 to 2 points: {self.pentanomial}" * any(self.pentanomial)
        gap = f"{self.elo:+.1f} ± {self.error:.1f} Elo"
        if self.lead is not None:
            gap = f"{self.lead:+z.4g} ± {self.lead_error:.4g} in return"
        los = (
            "over 99.9" if self.los > 99.9 else "under 0.1" if self.los < 0.1 else f"{self.los:.1f}"
        )
        lines = [
            f"{self.first} against the other: {gap}, likelihood of superiority {los}%",
            f"Normalized Elo {self.nelo:+.1f} ± {self.nelo_error:.1f}{pairs}",
        ]
        if test := self.sprt:
            verdict = f"{self.decision} is accepted" if self.decision else "no decision yet"
            unit = "normalized Elo of returns" if self.lead is not None else f"{test['model']} Elo"
            lines.append(
                f"SPRT of H0 = {test['elo0']:g} against H1 = {test['elo1']:g} {unit}: "
                f"LLR {self.llr:.2f} ({test['bounds'][0]:.2f}, {test['bounds'][1]:.2f}), {verdict}"
            )
        return lines


@dataclass(frozen=True)
class Equilibria:
    """Rankings that cycles do not mislead. Lists follow the standings."""

    nash: list[float]
    """The shares in the mixture that no entrant beats, and that has the most entropy."""
    nash_average: list[float]
    """The score against that mixture: 0.5 for its members, and no more for others.

    Where the margin matters, the largest lead between two entrants counts as a score of 1.
    """
    alpha_rank: list[float]


@dataclass(frozen=True)
class Tie:
    """A match of a knockout."""

    stage: int
    winner: str
    loser: str
    score: float
    """The winner's share, before any tie-break."""


@dataclass(frozen=True)
class Skipped:
    """An imported game that could not be rated."""

    file: str
    game: int | None
    """From 1, in a PGN file."""
    line: int
    reason: str

    def __str__(self) -> str:
        game = f"game {self.game}, " if self.game else ""
        return f"{self.file}, {game}line {self.line}: {self.reason}"


@dataclass(frozen=True)
class CrossTable:
    """Rows and columns follow the standings."""

    points: list[list[float]]
    """Of the row's entrant against the column's."""
    games: list[list[int]]
    """Comparisons, where a game has more than two teams."""
    leads: list[list[float]] | None = None
    """Where the margin matters: the row's mean return less the column's, where they met."""


@dataclass(frozen=True)
class Results:
    game: str
    games: int
    standings: list[Standing]
    """Best first."""
    order: str
    """What best means: "elo", "mean_return" where the margin matters, or "hypervolume"."""
    cross_table: CrossTable | None
    """Given for up to 1,000 entrants."""
    seat_advantage: list[float]
    """In Elo points, for each team, around a mean of 0."""
    match: Match | None
    """Given when there are two entrants."""
    notices: list[str]
    """Reasons to doubt the table."""
    model: str = MODEL
    out: str | None = None
    """The results file."""
    cycle: list[str] | None = None
    """Entrants of whom each plainly beats the next, and the last the first, if there are any."""
    equilibria: Equilibria | None = None
    """Given for 3 to 200 entrants."""
    bracket: list[Tie] | None = None
    """Of a knockout. The last winner is the champion."""
    skipped: list[Skipped] | None = None
    reference: list[float] | None = None
    """The point that hypervolumes are measured from."""
    anchors: dict[str, float] | None = None

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        fields = {key: value for key, value in vars(self).items() if value is not None}
        nested = {key: vars(value).copy() for key, value in fields.items() if is_dataclass(value)}
        kept = ("decision",) if self.match and self.match.sprt else ()
        for key, own in nested.items():
            nested[key] = {k: v for k, v in own.items() if v is not None or k in kept}
        tables = {key for key in ("standings", "bracket", "skipped") if key in fields}
        return fields | nested | {key: [vars(row).copy() for row in fields[key]] for key in tables}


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
    sprt: Sprt | None = None
    sprt_model: str = "normalized"
    fronts: Fronts | None = None
    notices: Sequence[str] = ()

    @property
    def test_model(self) -> str:
        return RETURNS if self.scored else self.sprt_model

    @classmethod
    def of(
        cls, settings: Settings, names: list[str], incidents: Counter[tuple[str | None, str]]
    ) -> "Run":
        traits = settings.teams, settings.deterministic, settings.scored, settings.unlike_roles
        lead, sprt = (
            names.index(settings.entrants[0]),
            Sprt(*settings.sprt) if settings.sprt else None,
        )
        return cls(settings.game, names, *traits, lead, incidents, sprt, settings.sprt_model)


def verify_anchors(anchors: Mapping[str, float], names: Sequence[str]) -> None:
    for name, elo in anchors.items():
        if name not in names:
            raise unknown("anchor", name, names)
        if not isinstance(elo, int | float) or not math.isfinite(elo) or abs(elo) > 100_000:
            raise InputError(f"the anchor {name} needs an Elo within ±100,000, not {elo!r}")
