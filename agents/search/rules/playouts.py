"""Heavy, cut-off and minimax playouts, and difference rewards."""

import math
from typing import Any

from arena.agents.search.rules import proofs
from arena.agents.search.rules.memory import Rules
from arena.agents.search.rules.trail import play, replay
from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.jit.kernel import Slots, outlined
from arena.games.rng import Rng


@outlined
def worth(game: Game[Any], state: Any, seat: int) -> float:
    return game.returns(state, seat) if game.player(state) == OVER else game.heuristic(state, seat)


@outlined
def worth_after(game: Game[Any], state: Any, action: int) -> float:
    """To the mover."""
    after = game.copy(state)
    game.apply(after, action)
    return worth(game, after, game.player(state))


def play_out(
    game: Game[Any],
    start: Any,
    state: Any,
    plies: int,
    stack: Slots,
    rules: Rules,
    rng: Rng,
    returns: Buffer,
) -> None:
    """Go on from `state`, which the trail leads to from `start`, and write what it was worth."""
    tuning = rules.tuning
    if not tuning.is_stepwise and game.player(state) != OVER:
        game.playout(state, rng, plies)
    for _ in range(min(plies, tuning.cutoff) if tuning.is_stepwise else 0):
        if game.player(state) == OVER:
            break
        play(game, state, choose(game, state, stack, rules, rng), rules.trail)
    is_cut = tuning.cutoff < plies
    for seat in range(game.seats):
        returns[seat] = worth(game, state, seat) if is_cut else game.returns(state, seat)
    if game.has_partners and tuning.difference:
        for seat in range(game.seats):
            without = game.copy(start)
            replay(game, without, rules.trail, seat, False, rng)
            returns[seat] -= tuning.difference * worth(game, without, seat)


def choose(game: Game[Any], state: Any, stack: Slots, rules: Rules, rng: Rng) -> int:
    """Minimax's move, or the best by the heuristic of `heavy` draws."""
    tuning = rules.tuning
    if tuning.minimax_playout:
        return proofs.look_ahead(game, state, tuning.minimax_playout, stack, rules.prover, rng)
    draws = 1 if game.chance and game.player(state) == CHANCE else tuning.heavy
    best, best_worth = 0, -math.inf
    for _ in range(draws):
        action = game.playout_action(state, rng)
        value = worth_after(game, state, action) if draws > 1 else 0.0
        if value > best_worth:
            best, best_worth = action, value
    return best
