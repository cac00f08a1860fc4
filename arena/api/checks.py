"""Testing a user's game or bot."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arena.agents.agent import DEFAULT_TIMEOUT
from arena.agents.external.crashes import Crashes
from arena.agents.registry import agent_spec, find_entrant, find_entrants, fitting
from arena.games.blame import explained
from arena.games.conformance import follows_seed, survey
from arena.games.first_use import verify
from arena.games.game import Game
from arena.games.jit.source import RefusalError
from arena.games.registry import GameSource, find_game
from arena.games.specs import Spec
from arena.games.tracebacks import trace
from arena.leagues.conditions import Conditions
from arena.leagues.plan import default_openings
from arena.leagues.records import NOBODY, Fixtures, Records, join
from arena.leagues.referee import Referee
from arena.leagues.request import Request
from arena.leagues.schedule import Field, Schedule

_GAMES, _SECONDS = 20, 5.0
_COMPARING_SECONDS = 3.0


@dataclass
class Check:
    passed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems


def check(game: str, agent: str | None = None, *, timeout: float = DEFAULT_TIMEOUT) -> Check:
    """Test a game against the contract or, if one is named, an agent at that game."""
    Request.checked(timeout=timeout)
    source, report = find_game(game), Check()
    if agent:
        find_entrant(
            agent, source, source.build(verify=False)
        )  # One that does not load is bad input.
    with _noting(report, source):
        if not agent or Spec.parse(game).file:
            _check_game(source, report)
        if agent and report.ok:
            _check_agent(source, agent, timeout, report)
    return report


@contextlib.contextmanager
def _noting(report: Check, source: GameSource) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        problem = str(explained(error, source.foreign)).removesuffix("; try `arena check`")
        problem = ", ".join([problem, *vars(error).pop("__notes__", ())])
        report.problems.append(f"{problem}\n{trace(error)}".rstrip())


def _check_game(source: GameSource, report: Check) -> None:
    game = source.build(verify=False)
    with _noting(report, source):
        found = survey(game)
    try:
        verify(game, _COMPARING_SECONDS)
    except Exception as error:
        if report.ok or isinstance(
            error, RefusalError
        ):  # Any other is the one that was just noted.
            raise
    if not report.ok:
        return
    report.passed.append(
        f"{found.games} random games of {found.mean_plies:.0f} plies on average keep the contract"
    )
    if game.compiled:
        report.passed.append("it compiles, and plays as it does in plain Python")
    if game.private_luck and not follows_seed(game):
        report.warnings.append(
            "one seed gave different games, so its tournaments will not repeat or replay; "
            "draw all luck from the seed, and carry nothing over from one game to the next"
        )
    if found.is_blank:
        report.warnings.append(
            "the observations are all zeros, so learners see nothing; `observe` must write into "
            "`out`, as in `out[:] = ...`"
        )
    if found.truncated:
        report.warnings.append(
            f"{found.truncated} of them reached max_plies ({game.max_plies:,}); "
            "if the game should have ended, `player` must give OVER"
        )
    agents = fitting(game)
    quick = {"mcts": "mcts:sims=2", "alphabeta": "alphabeta:depth=1", "ismcts": "ismcts:sims=2"}
    if game.compiled:  # The searches compile parts of the rules that random play does not.
        tried = [name for name in agents if name in quick and (name == "ismcts") == game.secret]
        _trial(source, game, ["random", *map(quick.__getitem__, tried)], 1, DEFAULT_TIMEOUT)
    report.passed.append(f"agents that can play it: {', '.join(agents)}")


def _check_agent(source: GameSource, agent: str, timeout: float, report: Check) -> None:
    game = source.build()
    fixtures, records, crashes = _trial(
        source, game, [agent, "random:name=opponent"], _GAMES, timeout
    )
    if (failed := np.flatnonzero(records.forfeit != NOBODY)).size:
        index = failed[0]
        where = (
            f"after the moves {records.moves[index]}" if records.moves[index] else "at the start"
        )
        who = "bot" if agent_spec(agent).file else "agent"
        fault = records.reason[index].removeprefix("forfeit: ")
        problem = f"the {who} forfeited by {fault}, in seat {records.forfeit[index]} {where}"
        report.problems.append("\n".join([problem, *map(str, crashes.values())]).rstrip())
        return
    own = fixtures.players == 0
    report.passed.append(
        f"{len(own)} games against random play without a forfeit: mean return "
        f"{records.returns[own].mean():+.2f}, {records.seconds[own].mean():.2g} s of thought a game"
    )
    _, again, _ = _trial(source, game, [agent, "random:name=opponent"], 1, timeout)
    if all(first == second for first, second in zip(records.moves, again.moves, strict=False)):
        report.passed.append("with the same seed it plays the same moves")
    else:
        report.warnings.append(
            "with the same seed it played other moves, so its tournaments will not repeat; "
            "draw from view.rng, and do not count on the clock"
        )


def _trial(
    source: GameSource, game: Game[Any], agents: list[str], games: int, timeout: float
) -> tuple[Fixtures, Records, Crashes]:
    """A short gauntlet of the first agent, round by round until a forfeit or the time is up."""
    entrants = dict(enumerate(find_entrants(agents, source, game)))
    names = {number: entrant.name for number, entrant in entrants.items()}
    schedule = Schedule.gauntlet(Field(game.team_of, names, seed=0), games)
    played: list[tuple[Fixtures, Records]] = []
    conditions = Conditions(default_openings(game), timeout)
    with contextlib.closing(Referee(game, entrants, conditions)) as referee:
        referee.warm_up()
        deadline = time.monotonic() + _SECONDS
        for number in range(schedule.rounds):
            fixtures = schedule.fixtures(np.array([number]), np.arange(schedule.size))
            played.append((fixtures, referee.play(fixtures)))
            if (played[-1][1].forfeit != NOBODY).any() or time.monotonic() > deadline:
                break
    return join([part[0] for part in played]), join([part[1] for part in played]), referee.crashes
