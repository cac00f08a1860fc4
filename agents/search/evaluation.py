"""A learnt evaluation: a weighted sum of the game's heuristic, its observation and n-tuples.

Between two sides it is always worked out for the mover, so it serves a search of any depth.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from arena.agents.nets.blueprint import longest_reach, patterns, planes
from arena.games.game import Buffer, Game
from arena.games.jit.kernel import outlined

_BIAS, _HEURISTIC, _FIRST_NUMBER = range(3)
_REACH = 4


class Evaluation(NamedTuple):
    weights: Buffer
    """Two halves: for the view of the seat that is to move, and for that of one that is not."""
    scale: float
    """The return that a sum of 1 stands for."""
    is_squashed: bool
    """Whether returns are bounded, and the sum goes through tanh."""
    numbers: Buffer
    """The places in the observation that are features by themselves."""
    marks: Buffer
    """[pieces, cells]: the places that tell what stands on each cell."""
    tuples: Buffer
    """[tuples, _REACH]: their cells, and then the spare one that is always empty."""
    stride: int
    """The weights of one tuple."""
    cells: Buffer
    active: Buffer
    """With `amounts`, the features of the position that was evaluated last."""
    amounts: Buffer


def new_evaluation(
    game: Game[Any], pieces: list[int], scale: float, weights: Buffer = None
) -> Evaluation:
    """`pieces` are the planes that tuples read. Without weights, it follows the heuristic."""
    places, reach = planes(game.observation_shape), longest_reach(game, pieces)
    marks, tuples = np.zeros((1, 1), np.int64), np.zeros((1, _REACH), np.int64)
    numbers = np.arange(game.observation_size)
    if places is not None and reach:
        marks = places[pieces].reshape(len(pieces), -1)
        groups = np.array(patterns(places.shape[1], places.shape[2], reach))
        tuples = np.pad(groups, [(0, 0), (0, _REACH - reach)], constant_values=marks.shape[1])
        numbers = np.setdiff1d(numbers, marks)
    stride, count = (len(marks) + 1) ** reach * bool(reach), _FIRST_NUMBER + len(numbers)
    if weights is None:
        weights = np.zeros((2, count + len(tuples) * stride))
        weights[:, _HEURISTIC] = 1
    cells, active = (np.zeros(size, np.int64) for size in (marks.shape[1] + 1, count + len(tuples)))
    is_squashed = math.isfinite(game.return_range[1] - game.return_range[0])
    layout = numbers, np.ascontiguousarray(marks), tuples, stride
    return Evaluation(weights.ravel(), scale, is_squashed, *layout, cells, active, 1.0 * active)


@outlined
def evaluate(
    game: Game[Any], state: Any, seat: int, evaluation: Evaluation
) -> tuple[float, float, int]:
    """The seat's expected return, its slope along the weighted sum, and the features' count."""
    mover, low, high = game.player(state), game.return_range[0], game.return_range[1]
    viewer = mover if game.sides == 2 and mover >= 0 else seat
    count, total = _read(game, state, viewer, evaluation), 0.0
    for i in range(count):
        total += evaluation.weights[evaluation.active[i]] * evaluation.amounts[i]
    slope = evaluation.scale if game.team_of[viewer] == game.team_of[seat] else -evaluation.scale
    if not evaluation.is_squashed:
        return game.returns(state, seat) + slope * total, slope, count
    squashed = math.tanh(total)
    return (low + high) / 2 + slope * squashed, slope * (1 - squashed**2), count


def _read(game: Game[Any], state: Any, seat: int, evaluation: Evaluation) -> int:
    seen, active, amounts = game.observation_buffer(), evaluation.active, evaluation.amounts
    game.observe(state, seat, np.asarray(seen))
    first, count = len(evaluation.weights) // 2 * (game.player(state) != seat), _FIRST_NUMBER
    middle = (game.return_range[0] + game.return_range[1]) / 2
    usual = middle if evaluation.is_squashed else game.returns(state, seat)
    active[_BIAS], active[_HEURISTIC], amounts[_BIAS] = first + _BIAS, first + _HEURISTIC, 1.0
    amounts[_HEURISTIC] = (game.heuristic(state, seat) - usual) / evaluation.scale
    for i in range(len(evaluation.numbers)):
        active[count], amounts[count] = first + _FIRST_NUMBER + i, seen[evaluation.numbers[i]]
        count += amounts[count] != 0
    if not evaluation.stride:
        return count
    marks, tuples, cells = evaluation.marks, evaluation.tuples, evaluation.cells
    for cell in range(marks.shape[1]):
        piece = 0
        for kind in range(marks.shape[0]):
            piece = kind + 1 if seen[marks[kind, cell]] else piece
        cells[cell] = piece
    first += _FIRST_NUMBER + len(evaluation.numbers)
    for i in range(tuples.shape[0]):
        entry = 0
        for place in range(_REACH - 1, -1, -1):
            entry = entry * (marks.shape[0] + 1) + cells[tuples[i, place]]
        active[count + i], amounts[count + i] = first + i * evaluation.stride + entry, 1.0
    return count + tuples.shape[0]  # type: ignore[no-any-return]
