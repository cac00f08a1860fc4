"""Shallow minimax without a heuristic, which proves wins and losses (Baier and Winands, 2015)."""

from typing import Any

from arena.agents.search import minimax
from arena.agents.search.rules.memory import Prover
from arena.games.game import Buffer, Game
from arena.games.jit.kernel import Slots, outlined
from arena.games.rng import Rng


@outlined
def look_ahead(
    game: Game[Any], state: Any, depth: int, stack: Slots, prover: Prover | None, rng: Rng
) -> int:
    """A random one of the moves that are best within `depth`."""
    if prover is None:
        return -1
    progress, level = prover.progress, (game.return_range[0] + game.return_range[1]) / 2
    prover.count[0] += 1
    goal = minimax.Goal(game.player(state), depth, prover.count[0] << 24, level, level, None)
    stack[0] = game.copy(state)
    minimax.search_afresh(game, stack, prover.frames, prover.table, goal, progress, rng)
    return int(progress.action[0])


def settles(
    game: Game[Any],
    state: Any,
    depth: int,
    stack: Slots,
    prover: Prover | None,
    rng: Rng,
    returns: Buffer,
) -> bool:
    """Whether the result can be proven. If so it is written to `returns`."""
    if prover is None:
        return False
    look_ahead(game, state, depth, stack, prover, rng)
    if not prover.progress.proven[0]:
        return False
    seat, value = game.player(state), prover.progress.value[0]
    returns[seat], returns[1 - seat] = value, game.return_range[0] + game.return_range[1] - value
    return True
