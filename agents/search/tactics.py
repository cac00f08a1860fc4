"""Leaves out the moves that a look at the next two plies shows to be no better than another."""

from typing import Any

from arena.games.game import OVER, Buffer, Game

_MOST_MOVES = 16
"""With more, trying each reply to each costs more than a net's evaluation."""


def narrow(game: Game[Any], state: Any, moves: Buffer, lookahead: int) -> int:
    """Bring the moves worth searching to the front, and give their number.

    That is a winning move alone; else those that let nobody beat the mover at once; else any one.
    """
    seat, kept = game.player(state), 0
    for i in range(len(moves)):
        action, after = moves[i], game.copy(state)
        game.apply(after, action)
        if game.player(after) == OVER and game.returns(after, seat) >= game.return_range[1]:
            moves[0] = action
            return 1
        if lookahead < 2 or len(moves) > _MOST_MOVES or not _is_beaten(game, after, seat):
            moves[kept] = action
            kept += 1
    return max(kept, 1)


def _is_beaten(game: Game[Any], state: Any, seat: int) -> bool:
    """Whether the next mover can end the game with the best return, and the worst for `seat`."""
    rival = game.player(state)
    if rival < 0:
        return False
    replies, beaten = game.move_buffer(), False
    for i in range(game.legal(state, replies)):
        end = game.copy(state)
        game.apply(end, replies[i])
        # Without a branch, the processor tries several replies at once.
        won = (game.player(end) == OVER) & (game.returns(end, rival) >= game.return_range[1])
        beaten |= won & (game.returns(end, seat) <= game.return_range[0])
    return beaten
