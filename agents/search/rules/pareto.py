"""Several objectives: an archive of the front, and each node's hypervolume to select by.

That is the search of Perez et al. (2015), with Wang and Sebag's archive. A hypervolume is a mean
over directions of how far the front reaches along each, to the power of the dimension (Deng and
Zhang, 2019). So a node keeps only its reaches, and any number of objectives costs the same.
"""

import math
from typing import Any

from arena.agents.search.rules.memory import Front, Marks, Trail
from arena.agents.search.rules.trail import NOBODY, replay
from arena.agents.search.workings import Path, Roots
from arena.games.game import Buffer, Game
from arena.games.rng import Rng

REPLAYS = 32
_PROBES = 256


def clear(first: int, end: int, front: Front | None) -> None:
    if front is not None:
        for node in range(first, end):
            for direction in range(len(front.lengths)):
                front.reaches[node, direction] = 0.0


def is_outdone(game: Game[Any], state: Any, plies: int, front: Front | None) -> bool:
    """Whether another line reached this situation as soon, and as well off in every objective."""
    if front is None:
        return False
    if len(front.arrivals) == 1:
        return False
    seat, count = game.player(state), game.objectives
    key = game.view_key(state, seat) | 1
    for probe in range(_PROBES):
        entry = ((key >> 8) + probe) % len(front.arrivals)
        is_free, is_better, is_worse = front.arrivals[entry] == 0, False, False
        if not is_free and front.arrivals[entry] != key:
            continue
        for i in range(count + 1):
            value = game.objective(state, seat, i) if i < count else plies
            is_better |= value > front.arrived[entry, i]
            is_worse |= value < front.arrived[entry, i]
        if not is_free and not is_better:
            return True
        if is_free or not is_worse:
            front.arrivals[entry], front.arrived[entry, count] = key, plies
            for i in range(count):
                front.arrived[entry, i] = game.objective(state, seat, i)
            break
    return False


def back_up(
    game: Game[Any],
    start: Any,
    end: Any,
    plies: int,
    path: Path,
    depth: int,
    roots: Roots,
    marks: Marks,
    trail: Trail,
    front: Front | None,
    rng: Rng,
) -> None:
    """Take in the simulation that led from `start`, with so many plies left, to `end`."""
    if front is None:
        return
    point, seat = front.point, game.player(start)
    for i in range(game.objectives):
        point[i] = game.objective(end, seat, i)
    if game.chance and not _is_covered(front):
        expect(game, start, plies, trail, REPLAYS, rng, point)
    if not _is_covered(front):
        _archive(front, trail)
    for direction in range(len(front.lengths)):
        length = math.inf
        for i in range(game.objectives):
            length = min(length, (point[i] - front.origin[i]) * front.slopes[direction, i])
        front.lengths[direction] = max(length, 0.0) ** game.objectives
    for level in range(depth, -1, -1):
        node, volume, is_gain = path.nodes[level], 0.0, False
        for direction in range(len(front.lengths)):
            is_gain |= front.lengths[direction] > front.reaches[node, direction]
            reach = max(front.reaches[node, direction], front.lengths[direction])
            front.reaches[node, direction], volume = reach, volume + reach
        marks.estimate[node] = volume
        if not is_gain:
            break
    roots.low[0], roots.high[0] = 0.0, marks.estimate[path.nodes[0]]


def expect(
    game: Game[Any], start: Any, plies: int, trail: Trail, times: int, rng: Rng, point: Buffer
) -> None:
    """What the trail's moves bring on average, whatever chance does, with random ones after."""
    for i in range(game.objectives):
        point[i] = 0.0
    for _ in range(times):
        state = game.copy(start)
        replay(game, state, trail, NOBODY, True, rng)
        game.playout(state, rng, plies - trail.length[0])
        for i in range(game.objectives):
            point[i] += game.objective(state, game.player(start), i) / times


def _is_covered(front: Front) -> bool:
    for row in range(front.size[0]):
        is_better = False
        for i in range(len(front.point)):
            is_better |= front.point[i] > front.points[row, i]
        if not is_better:
            return True
    return False


def _archive(front: Front, trail: Trail) -> None:
    """Drop what the new point outdoes. A full archive takes only points that make their room."""
    for row in range(front.size[0] - 1, -1, -1):
        is_kept, last = False, front.size[0] - 1
        for i in range(len(front.point)):
            is_kept |= front.points[row, i] > front.point[i]
        if not is_kept:
            for i in range(len(front.point)):
                front.points[row, i] = front.points[last, i]
            for i in range(front.lines[last, 0] + 1):
                front.lines[row, i] = front.lines[last, i]
            front.size[0] = last
    row = front.size[0]
    if row < len(front.points):
        front.size[0], front.lines[row, 0] = row + 1, trail.length[0]
        for i in range(len(front.point)):
            front.points[row, i] = front.point[i]
        for i in range(trail.length[0]):
            front.lines[row, 1 + i] = trail.actions[i]
