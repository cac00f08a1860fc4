"""A knockout, seeded in the order listed."""

from collections.abc import Iterator

from arena.leagues.formats.format import Format, Played
from arena.leagues.ratings.results import Run, Tie
from arena.leagues.records import Outcomes
from arena.leagues.schedule import Field, Schedule
from arena.leagues.store import Settings

_TIE_BREAKS = 10
"""Further rounds for a level match, one at a time. After them the higher seed goes through."""


class Knockout(Format):
    fixed = "games", "entrants"

    @property
    def games(self) -> int:
        return (len(self.field.names) - 1) * 2 * self.rounds

    def stages(self, played: Played) -> Iterator[Schedule]:
        entrants, stage = list(self.field.names), 0
        draw = [entrants[seed] if seed < len(entrants) else None for seed in seeding(len(entrants))]
        while len(draw) > 1:
            pairs = [
                [one for one in draw[i : i + 2] if one is not None] for i in range(0, len(draw), 2)
            ]
            matches = [sorted(pair, key=entrants.index) for pair in pairs if len(pair) == 2]
            first = stage * (self.rounds + _TIE_BREAKS)
            yield (schedule := Schedule(self.field, matches, 2 * self.rounds, first))
            shares = self.shares(schedule, played)
            deciding = shares.copy()
            for extra in range(first + self.rounds, first + self.rounds + _TIE_BREAKS):
                if not (level := [match for match in matches if deciding[match[0]] == 0.5]):
                    break
                yield (schedule := Schedule(self.field, level, 2, extra))
                deciding[level] = self.shares(schedule, played)[level]
            losers, stage = set(), stage + 1
            for higher, lower in matches:
                winner, loser = (higher, lower) if deciding[higher] >= 0.5 else (lower, higher)
                losers.add(loser)
                names = self.field.names[winner], self.field.names[loser]
                self.bracket.append(Tie(stage, *names, float(shares[winner])))
            draw = [next(one for one in pair if one not in losers) for pair in pairs]


def bracket(settings: Settings, run: Run, played: Outcomes) -> list[Tie] | None:
    """That of stored games, if they are a finished knockout's."""
    if settings.format != "knockout":
        return None
    names = {run.names.index(name): name for name in settings.entrants}
    field = Field(run.teams, names, settings.seed, settings.secret_seed, settings.earlier_entrants)
    knockout = Knockout(field, settings, run)
    is_cut_short = any(len(stage.missing(played)) for stage in knockout.stages(lambda: played))
    return None if is_cut_short else knockout.bracket


def seeding(count: int) -> list[int]:
    """Places in the draw that keep the highest seeds apart for longest, and give them the byes."""
    seeds = [0]
    while len(seeds) < count:
        seeds = [each for seed in seeds for each in (seed, 2 * len(seeds) - 1 - seed)]
    return seeds
