"""Making moves so that they can be looked back on, and made again."""

from typing import Any

from arena.agents.search.rules.memory import Rules, Trail
from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.jit.kernel import outlined
from arena.games.rng import Rng

NOBODY = -3


def play(game: Game[Any], state: Any, action: int, trail: Trail) -> None:
    trail.actions[trail.length[0]], trail.movers[trail.length[0]] = action, game.player(state)
    trail.length[0] += 1
    game.apply(state, action)


def take(game: Game[Any], state: Any, label: int, plies: int, rules: Rules) -> int:
    """Play an action, or a macro for as long as it lasts, and give the number of moves."""
    step, action = (
        0,
        label if label < game.actions else macro_move(game, state, label, 0, rules.scripts),
    )
    while action >= 0:
        play(game, state, action, rules.trail)
        step += 1
        goes_on = label >= game.actions and step < plies and game.player(state) != OVER
        action = macro_move(game, state, label, step, rules.scripts) if goes_on else -1
    return step


@outlined
def macro_move(game: Game[Any], state: Any, label: int, step: int, scripts: Buffer) -> int:
    """Macros are labelled after the actions. One ends, with -1, at a move that is not legal."""
    macro = label - game.actions
    action = scripts[macro, step] if scripts.shape[1] else game.macro(state, macro, step)
    return action if action >= 0 and legal_or_first(game, state, action) == action else -1


@outlined
def legal_or_first(game: Game[Any], state: Any, action: int) -> int:
    moves = game.move_buffer()
    for i in range(game.legal(state, moves)):
        if moves[i] == action:
            return action
    return int(moves[0])


@outlined
def replay(game: Game[Any], state: Any, trail: Trail, idle: int, redraws: bool, rng: Rng) -> None:
    """The trail's moves again, and random ones where they no longer fit.

    The `idle` seat plays its first legal action instead. Chance falls anew if it `redraws`.
    """
    for i in range(trail.length[0]):
        seat, action = game.player(state), trail.actions[i]
        if seat == OVER:
            return
        fitting = legal_or_first(game, state, -1 if seat == idle else action)
        is_kept = fitting == action and seat == trail.movers[i] and not (redraws and seat == CHANCE)
        game.apply(state, fitting if is_kept or seat == idle else game.random_action(state, rng))
