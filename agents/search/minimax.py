"""Alpha-beta with iterative deepening, on an explicit stack so that it can pause and go on.

All values are the root seat's return. Its team maximises, every other seat minimises, and chance
averages, which covers extra turns, solo games and any number of seats.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from arena.agents.search.evaluation import Evaluation, evaluate
from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.jit.kernel import Kernel, Slots, columns
from arena.games.rng import Rng, below

MAX_DEPTH = 200
SOLVED = MAX_DEPTH + 1
"""The depth of a table entry that owes nothing to the heuristic."""
MAXIMISE, MINIMISE, AVERAGE = range(3)


class Frames(NamedTuple):
    """One entry for each level of the line being searched."""

    role: Buffer
    key: Buffer
    moves: Buffer
    """[levels * actions]"""
    count: Buffer
    searched: Buffer
    """How many of the moves have been entered."""
    action: Buffer
    """The best move so far; at first, the table's suggestion."""
    guessed: Buffer
    """Whether the heuristic was asked anywhere below."""
    best: Buffer
    alpha: Buffer
    beta: Buffer
    weight: Buffer
    """The probabilities summed so far at a chance node."""


class Table(NamedTuple):
    """Transpositions. An entry is always replaced, so earlier searches leave no trace."""

    key: Buffer
    depth: Buffer
    action: Buffer
    lower: Buffer
    upper: Buffer
    cutoffs: Buffer
    """[2 * actions]: how often each move has refuted a line, by role. It orders the moves."""


class Goal(NamedTuple):
    seat: int
    depth: int
    salt: int
    """Mixed into keys, and new for each search."""
    floor: float
    """Estimates stay between this and `ceiling`, strictly inside the range of returns."""
    ceiling: float
    evaluation: Evaluation | None
    """In the place of the game's heuristic."""


class Progress(NamedTuple):
    """Each holds one element."""

    level: Buffer
    depth: Buffer
    """Of the current iteration; 0 before the first."""
    nodes: Buffer
    action: Buffer
    done: Buffer
    proven: Buffer
    value: Buffer


def new_memory(game: Game[Any], depth: int, entries: int) -> tuple[Frames, Table, Progress]:
    """`entries` is a power of two."""
    floats = dict.fromkeys(("best", "alpha", "beta", "weight", "lower", "upper", "value"), float)
    kinds = floats | dict.fromkeys(("guessed", "done", "proven"), bool)
    frames, table = columns(Frames, depth + 1, kinds), columns(Table, entries, kinds)
    return (
        frames._replace(moves=np.zeros((depth + 1) * game.actions, np.int64)),
        table._replace(cutoffs=np.zeros(2 * game.actions, np.int64)),
        columns(Progress, 1, kinds),
    )


def open_range(game: Game[Any]) -> tuple[float, float]:
    """A goal's floor and ceiling."""
    low, high = game.return_range
    return math.nextafter(low, high), math.nextafter(high, low)


def deepen(
    game: Game[Any],
    stack: Slots,
    frames: Frames,
    table: Table,
    goal: Goal,
    progress: Progress,
    rng: Rng,
    nodes: int,
) -> None:
    """Search on from `stack[0]` for about `nodes` more positions."""
    level, limit = progress.level[0], progress.nodes[0] + nodes
    while progress.nodes[0] < limit and not progress.done[0]:
        if progress.depth[0] == 0 or level < 0:
            level = 0
            begin_iteration(game, stack[0], frames, table, goal, progress, rng)
        if frames.searched[level] < frames.count[level] and is_open(frames, level):
            stack[level + 1] = game.copy(stack[level])
            game.apply(stack[level + 1], next_move(game, frames, table, level))
            progress.nodes[0] += 1
            level += 1
            if enter(game, stack[level], frames, table, goal, level, progress.depth[0] - level):
                continue
        else:
            leave(frames, table, goal, level, progress.depth[0] - level)
        level -= 1
        if level < 0:
            end_iteration(game, frames, goal, progress)
            continue
        improved = absorb(game, stack[level], frames, table, level, progress.depth[0] - level)
        # When every move loses, the last iteration's choice resists longest.
        if improved and level == 0 and frames.best[0] > game.return_range[0]:
            progress.action[0], progress.value[0] = frames.action[0], frames.best[0]
    progress.level[0] = level


search = Kernel(deepen)


def search_afresh(
    game: Game[Any],
    stack: Slots,
    frames: Frames,
    table: Table,
    goal: Goal,
    progress: Progress,
    rng: Rng,
) -> None:
    """From `stack[0]`, to the goal's depth without a pause."""
    progress.level[0] = progress.depth[0] = progress.nodes[0] = 0
    progress.done[0] = False
    deepen(game, stack, frames, table, goal, progress, rng, 1 << 60)


def begin_iteration(
    game: Game[Any],
    root: Any,
    frames: Frames,
    table: Table,
    goal: Goal,
    progress: Progress,
    rng: Rng,
) -> None:
    open_frame(game, root, frames, goal, 0)
    frames.alpha[0], frames.beta[0] = game.return_range[0], game.return_range[1]
    for i in range(1, frames.count[0]):  # Shuffled, so that equal moves are chosen at random.
        j = below(rng, i + 1)
        frames.moves[i], frames.moves[j] = frames.moves[j], frames.moves[i]
    if progress.depth[0] == 0:
        progress.action[0] = frames.moves[0]
        for i in range(2 * game.actions):
            table.cutoffs[i] = 0
    frames.action[0], frames.guessed[0] = progress.action[0], False
    progress.depth[0] += 1


def end_iteration(game: Game[Any], frames: Frames, goal: Goal, progress: Progress) -> None:
    value = progress.value[0] = frames.best[0]
    progress.proven[0] = not frames.guessed[0] or not goal.floor <= value <= goal.ceiling
    progress.done[0] = progress.proven[0] or progress.depth[0] == goal.depth


def enter(
    game: Game[Any], state: Any, frames: Frames, table: Table, goal: Goal, level: int, depth: int
) -> bool:
    """Open a frame for a new position, or leave its value in `best` and give False."""
    over = game.player(state) == OVER
    frames.guessed[level] = not over and depth == 0
    if over or depth == 0:
        if over or goal.floor == goal.ceiling:
            value = game.returns(state, goal.seat)
        else:
            value = estimate(game, state, goal.seat, goal.evaluation)
        frames.best[level] = value if over else min(max(value, goal.floor), goal.ceiling)
        return False

    alpha, beta = window(game, frames, level - 1)
    key = frames.key[level] = game.key(state) ^ goal.salt
    entry, frames.action[level] = key & (len(table.key) - 1), -1
    if table.key[entry] == key:
        frames.action[level] = table.action[entry]
        lower, upper = table.lower[entry], table.upper[entry]
        if table.depth[entry] >= depth and (lower >= beta or upper <= alpha or lower == upper):
            frames.best[level] = lower if lower >= beta else upper
            frames.guessed[level] = table.depth[entry] != SOLVED
            return False
    open_frame(game, state, frames, goal, level)
    chance = frames.role[level] == AVERAGE
    frames.alpha[level], frames.beta[level] = (-math.inf, math.inf) if chance else (alpha, beta)
    return True


def estimate(game: Game[Any], state: Any, seat: int, evaluation: Evaluation | None) -> float:
    if evaluation is None:
        return game.heuristic(state, seat)
    return evaluate(game, state, seat, evaluation)[0]


def open_frame(game: Game[Any], state: Any, frames: Frames, goal: Goal, level: int) -> None:
    moves, seat = game.move_buffer(), game.player(state)
    frames.count[level], frames.searched[level] = game.legal(state, moves), 0
    if frames.count[level] == 0:
        raise ValueError("the game is not over, yet no action is legal")
    for i in range(frames.count[level]):
        if not 0 <= moves[i] < game.actions:
            raise ValueError("`legal` gave an action that is not below `actions`")
        frames.moves[level * game.actions + i] = moves[i]
    if seat == CHANCE:
        frames.role[level], frames.best[level], frames.weight[level] = AVERAGE, 0.0, 0.0
    elif game.team_of[seat] == game.team_of[goal.seat]:
        frames.role[level], frames.best[level] = MAXIMISE, -math.inf
    else:
        frames.role[level], frames.best[level] = MINIMISE, math.inf


def window(game: Game[Any], frames: Frames, level: int) -> tuple[float, float]:
    """The values of the next child that could still matter."""
    if frames.role[level] == MAXIMISE:
        return max(frames.alpha[level], frames.best[level]), frames.beta[level]
    if frames.role[level] == MINIMISE:
        return frames.alpha[level], min(frames.beta[level], frames.best[level])
    return float(game.return_range[0]), float(game.return_range[1])


def is_open(frames: Frames, level: int) -> bool:
    if frames.role[level] == MINIMISE:
        return bool(frames.best[level] > frames.alpha[level])
    return bool(frames.best[level] < frames.beta[level])


def next_move(game: Game[Any], frames: Frames, table: Table, level: int) -> int:
    """The table's suggestion first, then the moves that have refuted most."""
    moves, start = frames.moves, level * game.actions
    here = pick = start + frames.searched[level]
    if frames.role[level] != AVERAGE:
        scores, suggested, top = frames.role[level] * game.actions, frames.action[level], -1
        for i in range(here, start + frames.count[level]):
            score = 1 << 62 if moves[i] == suggested else table.cutoffs[scores + moves[i]]
            if score > top:
                pick, top = i, score
    moves[here], moves[pick] = moves[pick], moves[here]
    frames.searched[level] += 1
    return moves[here]  # type: ignore[no-any-return]


def absorb(
    game: Game[Any], state: Any, frames: Frames, table: Table, level: int, depth: int
) -> bool:
    """Take in the value of the child just searched, and tell whether it is the best so far."""
    value, role = frames.best[level + 1], frames.role[level]
    action = frames.moves[level * game.actions + frames.searched[level] - 1]
    frames.guessed[level] |= frames.guessed[level + 1]
    if role == AVERAGE:
        weight = game.probability(state, action)
        frames.weight[level] += weight
        if weight > 0:
            frames.best[level] += (value - frames.best[level]) * (weight / frames.weight[level])
        return False
    if value <= frames.best[level] if role == MAXIMISE else value >= frames.best[level]:
        return False
    frames.best[level], frames.action[level] = value, action
    if not is_open(frames, level):
        table.cutoffs[role * game.actions + action] += depth * depth
    return True


def leave(frames: Frames, table: Table, goal: Goal, level: int, depth: int) -> None:
    """Record what the search of a position has shown."""
    if level == 0:
        return
    if frames.role[level] == AVERAGE and frames.guessed[level]:  # Rounding must not prove a win.
        frames.best[level] = min(max(frames.best[level], goal.floor), goal.ceiling)
    value, entry = frames.best[level], frames.key[level] & (len(table.key) - 1)
    table.key[entry], table.action[entry] = frames.key[level], frames.action[level]
    table.depth[entry] = depth if frames.guessed[level] else SOLVED
    table.lower[entry] = value if value > frames.alpha[level] else -math.inf
    table.upper[entry] = value if value < frames.beta[level] else math.inf
