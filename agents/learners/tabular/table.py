"""A value for each choice: a legal action in a view. A view's choices lie side by side."""

import math
from typing import Any, NamedTuple

import numpy as np

from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.jit.kernel import columns, outlined
from arena.games.numbering import FullError, Numbering, new_numbering, number_of
from arena.games.rng import Rng, below

END = 0
"""The view after a game's last move, with its one choice and that choice's cell. It is worth 0."""


class Rule(NamedTuple):
    """The options of the same names, as numbers."""

    rate: float
    steady: float
    discount: float
    epsilon: float
    initial: float
    nstep: int = 1
    """0 for whole returns."""
    trace: float = 0.0
    replay: int = 0
    planning: int = 0
    threshold: float = -1.0
    """Unless negative, planning goes by priority."""
    starts: float = 0.0
    """For exploring starts, the chance that a random move is the last before learning begins."""
    double: bool = False
    expected: bool = False
    off_policy: bool = False
    ordinary: bool = False
    first_visit: bool = False
    afterstates: bool = False


class Choices(NamedTuple):
    action: Buffer
    owner: Buffer
    """Its view."""
    cell: Buffer
    """Its own, or the one that it shares with all choices that have the same afterstate."""
    reward: Buffer
    """On the way to the afterstate. The cell holds the rest of its worth."""


class Cells(NamedTuple):
    value: Buffer
    twin: Buffer
    """The second value of double learning."""
    visits: Buffer
    earliest: Buffer
    """Its first step in the game that is being learnt from."""


class Table(NamedTuple):
    views: Numbering
    first: Buffer
    """[views + 1]: where each one's choices begin."""
    choices: Choices
    afterstates: Numbering
    cells: Cells
    updates: Buffer
    """[1]"""


def new_table(capacity: int) -> Table:
    views, afterstates = new_numbering(capacity), new_numbering(capacity)
    for numbering in (views, afterstates):
        number_of(numbering, -1)
    first, floats = np.zeros(capacity + 1, np.int64), ("reward", "value", "twin", "visits")
    first[END + 1], kinds = 1, dict.fromkeys(floats, float)
    choices, cells = columns(Choices, capacity, kinds), columns(Cells, capacity, kinds)
    return Table(views, first, choices, afterstates, cells, np.zeros(1, np.int64))


def view_of(game: Game[Any], state: Any, seat: int, table: Table, rule: Rule) -> int:
    unseen = table.views.size[0]
    view = number_of(table.views, game.view_key(state, seat))
    if view == unseen:
        _add_choices(game, state, seat, table, rule, view)
    return view


@outlined
def _add_choices(
    game: Game[Any], state: Any, seat: int, table: Table, rule: Rule, view: int
) -> None:
    moves, first, choices = game.move_buffer(), table.first[view], table.choices
    table.first[view + 1] = first + game.legal(state, moves)
    if table.first[view + 1] > len(choices.action):
        raise FullError
    if table.first[view + 1] == first:
        raise ValueError("the game is not over, yet no action is legal")
    for choice in range(first, table.first[view + 1]):
        action, cell = moves[choice - first], choice
        if rule.afterstates:
            after = game.copy(state)
            game.apply(after, action)
            choices.reward[choice] = game.returns(after, seat) - game.returns(state, seat)
            cell = _afterstate(game, after, seat, action, table)
        choices.action[choice], choices.owner[choice], choices.cell[choice] = action, view, cell
        if cell != END and not table.cells.visits[cell]:
            table.cells.value[cell] = table.cells.twin[cell] = rule.initial


def _afterstate(game: Game[Any], after: Any, seat: int, action: int, table: Table) -> int:
    """An observation need not show what chance is about to decide, so there the action counts."""
    mover = game.player(after)
    if mover == OVER and not game.timed_out(after):
        return END
    key = game.view_key(after, seat) + (action + 1 if mover == CHANCE else 0)
    return number_of(table.afterstates, key)


def worth(table: Table, choice: int, is_twin: bool = False) -> float:
    cell = table.choices.cell[choice]
    value = table.cells.twin[cell] if is_twin else table.cells.value[cell]
    return table.choices.reward[choice] + value  # type: ignore[no-any-return]


def belief(table: Table, rule: Rule, choice: int) -> float:
    """What the policy goes by."""
    return (worth(table, choice) + worth(table, choice, rule.double)) / 2


def greedy(table: Table, rule: Rule, view: int, rng: Rng) -> tuple[int, int]:
    """One of the best choices, and how many those are."""
    best, top, ties = table.first[view], -math.inf, 1
    for choice in range(table.first[view], table.first[view + 1]):
        value = belief(table, rule, choice)
        if value > top:
            best, top, ties = choice, value, 1
        elif value == top:
            ties += 1
            best = choice if below(rng, ties) == 0 else best
    return best, ties


def expectation(table: Table, view: int, epsilon: float, picker: bool, judge: bool) -> float:
    """Of epsilon-greedy play. Each flag asks for the twins: to find the best, and to value all."""
    best, total, choices = table.first[view], 0.0, range(table.first[view], table.first[view + 1])
    for choice in choices:
        total += worth(table, choice, judge)
        best = choice if worth(table, choice, picker) > worth(table, best, picker) else best
    return (1 - epsilon) * worth(table, best, judge) + epsilon * total / len(choices)


def visit(table: Table, rule: Rule, choice: int, weight: float) -> float:
    """Count a sample, and give its step size. With rate and steady 1, that keeps a plain mean."""
    table.cells.visits[table.choices.cell[choice]] += weight
    return min(1.0, weight * step_size(table, rule, choice))


def step_size(table: Table, rule: Rule, choice: int) -> float:
    visits: float = max(1.0, table.cells.visits[table.choices.cell[choice]])
    return rule.rate * rule.steady / (rule.steady - 1 + visits)


def nudge(table: Table, choice: int, change: float, is_twin: bool = False) -> None:
    cell = table.choices.cell[choice]
    if cell != END and is_twin:
        table.cells.twin[cell] += change
    elif cell != END:
        table.cells.value[cell] += change
    table.updates[0] += 1
