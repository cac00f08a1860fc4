"""What the full screen and the plain mode both say."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from arena.agents.advice import Opinion
from arena.agents.human import RESIGNATION
from arena.games.chronicle import Move
from arena.games.errors import safe
from arena.games.game import CHANCE, Game
from arena.leagues.records import FINISHED, PLY_LIMIT
from arena.leagues.review import Verdict
from arena.leagues.table.table import Table

COMMANDS = "hint, undo, resign, rematch, seat N, moves, help, quit"
_HINTED_MOVES = 3


def outcome(
    game: Game[Any],
    names: Sequence[str],
    returns: Sequence[float],
    reason: str,
    forfeit: int | None,
    ending: str,
) -> str:
    cause = {FINISHED: ending, PLY_LIMIT: "the ply limit was reached"}.get(reason, reason)
    cause = f"{cause[0].upper()}{cause[1:]}. " if cause else ""
    if forfeit is not None:
        cause = _departure(names[forfeit], reason.removeprefix("forfeit: ")) + ". "
    elif reason == RESIGNATION and game.seats == 2:
        cause = _departure(names[returns[1] < returns[0]], reason) + ". "
    if game.sides == 1:
        return safe(f"{cause}Game over, with a return of {sum(returns):g}.")
    if game.unlike_roles or (game.scored and game.seats > 2):
        ranked = sorted(range(game.seats), key=lambda seat: -returns[seat])
        scores = (f"{names[seat]} (seat {seat}) {returns[seat]:g}" for seat in ranked)
        return safe(f"{cause}Returns: {', '.join(scores)}.")
    winners = [seat for seat in range(game.seats) if returns[seat] == max(returns)]
    if len(winners) == game.seats:
        return safe(f"{cause}A draw.")
    who = " and ".join(f"{names[seat]} (seat {seat})" for seat in winners)
    margin = f", with {max(returns):+g}" * game.scored
    return safe(f"{cause}{who} win{'s' * (len(winners) == 1)}{margin}.")


def _departure(name: str, why: str) -> str:
    return f"{name} resigned" if why == RESIGNATION else f"{name} forfeits by {why}"


def stand_ins(table: Table) -> list[str]:
    """Who has left a game that goes on."""
    return [
        safe(f"{_departure(table.names[seat], why)}; a stand-in plays on.")
        for seat, why, _ in (() if table.result else table.rulings)
    ]


def question(table: Table) -> str | None:
    """What people are asked at the end of a game of Go."""
    if not table.scoring:
        return None
    count = table.scoring.ending + "; no stone is dead" * (not table.scoring.dead)
    return f"Both have passed: accept, resume, or pick a stone to mark it dead or alive.\n{count}."


def result(table: Table) -> str | None:
    if not (ended := table.result):
        return None
    forfeit = int(ended.forfeit[0]) if ended.forfeit[0] >= 0 else None
    returns, reason = ended.returns[0].tolist(), ended.reason[0]
    return outcome(table.game, table.names, returns, reason, forfeit, ended.ending[0])


def estimate(game: Game[Any], value: float) -> str:
    """A share of the points, in which a draw counts half; or else a return."""
    low, high = game.return_range
    return f"{value:+z.2f}" if game.scored else f"{(value - low) / (high - low):.0%}"


def hint(table: Table, opinion: Opinion) -> list[str]:
    game, position = table.game, table.chronicle.position
    lines = [f"Hint, with {'expected return' if game.scored else 'win estimate'}:"]
    total = sum(candidate.visits for candidate in opinion.candidates)
    for action, visits, value, proven in opinion.candidates[:_HINTED_MOVES]:
        effort = "proven" if proven else f"{visits / total:.0%} of search"
        lines.append(f"{position.move_text(action)} {estimate(game, value)} ({effort})")
    return list(map(safe, lines))


def move_lines(moves: Sequence[Move]) -> Iterator[tuple[int | None, int, str]]:
    """The number, mover and text of each line. Chance's moves are joined, and have no number."""
    numbers = itertools.count(1)
    for is_chance, run in itertools.groupby(moves, lambda move: move.mover == CHANCE):
        if is_chance:
            yield None, CHANCE, safe(" ".join(move.text for move in run).replace("_", " "))
        else:
            yield from ((next(numbers), move.mover, safe(move.text)) for move in run)


def remark(game: Game[Any], verdict: Verdict) -> str:
    before, after = (estimate(game, v) for v in (verdict.value, verdict.value - verdict.loss))
    if verdict.blunder:
        return safe(
            f"{verdict.move} is a blunder, from {before} to {after}; better is {verdict.best}"
        )
    return safe(f"{verdict.move}, where the mover could expect {before}")
