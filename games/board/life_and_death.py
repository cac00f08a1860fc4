"""Which stones of a Go position are dead, found by playing it out many times.

These playouts are slower than a search's. They answer ataris, take vital points and leave a seki.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.board.go import Go, Goban
from arena.games.game import Buffer
from arena.games.jit.bits import lowest, random_bit
from arena.games.jit.kernel import Kernel, Slots, States, outlined
from arena.games.rng import Rng, streams

_PLAYOUTS = 400
_SAFE, _STRAY = 0.35, 0.75
"""Shares of playouts: the most in which a safe stone dies, and the least for a stray one."""


class Forecast(NamedTuple):
    deaths: NDArray[np.float64]
    """By action: how likely the stone on that point is to be dead, by the share of playouts."""
    value: float
    """Black's mean return."""


def forecast(game: Go, state: Goban, playouts: int = _PLAYOUTS) -> Forecast:
    """The same for the same stones and turn, whatever has led to them."""
    states, black = States(game, 1), np.zeros(game.pass_action)
    fresh = game.start()
    fresh.mine, fresh.theirs, fresh.turn = state.mine, state.theirs, state.turn
    fresh.keys[0] = state.keys[state.plies]
    states[0] = fresh
    total = _play_out(game, states, playouts, streams(0), black)
    colours = np.array([{"x": 1, "o": -1}.get(m, 0) for m in "".join(game.marks(state, 0))])
    deaths = abs(colours) * (1 - colours * black / playouts) / 2
    points = list(map(game.bit_of, range(game.pass_action)))
    strays = _strays(game, state, sum(itertools.compress(points, deaths <= _SAFE)))
    least = [_STRAY * bool(point & strays) for point in points]
    return Forecast(np.maximum(deaths, least), total / playouts)


def _strays(game: Go, state: Goban, safe: int) -> int:
    """Stones in an area that safe enemy stones enclose, with no eye and no safe friend in it.

    In a large area playouts often let them live, but nobody passes and expects that.
    """
    strays, empty, steps = 0, game.targets(state), game.max_plies
    for own, other in ((state.mine, state.theirs), (state.theirs, state.mine)):
        eyes = empty & ~game.reach(other, empty, steps)
        strays |= own & ~game.reach(own & safe | eyes, game.board & ~(other & safe), steps)
    return strays if safe & ~empty else 0


@Kernel
def _play_out(game: Go, states: Slots, playouts: int, rng: Rng, black: Buffer) -> int:
    """Count for each point how much more often it is Black's than White's; sum Black's returns."""
    total = 0
    for _ in range(playouts):
        state = game.copy(states[0])
        stone = state.mine & 0
        while not state.over:
            stone = _choice(game, state, stone, rng)
            game.apply(state, game.action_at(lowest(stone)) if stone else game.pass_action)
        empty, sign = game.targets(state), 1 - 2 * state.turn
        mine = game.reach(state.mine, empty, game.max_plies)
        theirs = game.reach(state.theirs, empty, game.max_plies)
        for action in range(game.pass_action):
            point = game.bit_of(action)
            black[action] += sign * (int(mine & point != 0) - int(theirs & point != 0))
        total += state.result
    return total


def _choice(game: Go, state: Goban, last: int, rng: Rng) -> int:
    """A stone, or none to pass. Replies to the `last` one come first."""
    empty = game.targets(state)
    near = last | game.beside(last)
    for tier in range(3):
        if tier == 0:
            cells = _last_liberties(game, near & state.theirs, state.theirs, empty)
            cells |= _last_liberties(game, near & state.mine, state.mine, empty)
        elif tier == 1:
            cells = _vital_points(game, state, game.beside(near) & empty)
        else:
            cells = empty & ~game.eyes(state)
        while cells:
            cell = random_bit(cells, rng)
            if _is_sound(game, state, cell):
                return game.one << cell
            cells ^= game.one << cell
    return empty & 0


@outlined
def _last_liberties(game: Go, stones: int, colour: int, empty: int) -> int:
    """Of those of these stones' chains that are in atari."""
    found = stones & 0
    while stones:
        chain = game.reach(game.one << lowest(stones), colour, game.max_plies)
        liberties = game.beside(chain) & empty
        if liberties.bit_count() == 1:
            found |= liberties
        stones &= ~chain
    return found


def _vital_points(game: Go, state: Goban, cells: int) -> int:
    """Those of the cells that would close an eye of either colour."""
    found, empty = cells & 0, game.targets(state)
    while cells:
        point = game.one << lowest(cells)
        cells ^= point
        rest = empty ^ point
        ringed = game.beside(point) & rest & ~game.beside(rest)
        if ringed & ~(game.beside(state.mine) & game.beside(state.theirs)):
            found |= point
    return found


def _is_sound(game: Go, state: Goban, cell: int) -> bool:
    """Whether the move is legal, and no self-atari but one that leaves a single eye when taken."""
    is_legal, taken, _ = game.outcome(state, cell)
    stone = game.one << cell
    empty = game.targets(state) ^ stone
    if not is_legal or taken or (game.beside(stone) & empty).bit_count() > 1:
        return is_legal
    chain = game.reach(stone, state.mine, game.max_plies)
    return (game.beside(chain) & empty).bit_count() > 1 or _is_nakade(game, chain)


def _is_nakade(game: Go, chain: int) -> bool:
    """Whether one stone touches all others, but for the far corner of a square."""
    pairs, rest = chain & chain >> 1, chain
    spare = int(pairs & pairs >> game.stride != 0)
    while rest:
        stone = game.one << lowest(rest)
        if (chain & ~(stone | game.beside(stone))).bit_count() <= spare:
            return True
        rest ^= stone
    return False
