"""Dyna-Q and prioritized sweeping (Sutton and Barto, 2018, sections 8.2 and 8.4).

The model keeps every outcome of a choice with its share, so luck and opponents are averaged over.
"""

from typing import NamedTuple

import numpy as np

from arena.agents.learners.tabular.table import Rule, Table, expectation, nudge, worth
from arena.games.game import Buffer
from arena.games.jit.kernel import columns, outlined
from arena.games.numbering import FullError
from arena.games.rng import Rng, below

_LEAST_SHARE = 0.005
"""Of the newest outcome, so that the model follows an opponent who changes."""


class Outcomes(NamedTuple):
    """Numbered from 1. A link of 0 ends a list."""

    choice: Buffer
    reached: Buffer
    """A view."""
    reward: Buffer
    share: Buffer
    sibling: Buffer
    """The choice's next outcome."""
    companion: Buffer
    """The next outcome that leads to the same view."""


class Notes(NamedTuple):
    """By choice, but for `arrival`."""

    tries: Buffer
    outcome: Buffer
    arrival: Buffer
    """By view, an outcome that leads to it."""
    priority: Buffer
    place: Buffer
    """In the queue, or 0."""


class Model(NamedTuple):
    outcomes: Outcomes
    notes: Notes
    queue: Buffer
    """A binary heap of choices, from place 1."""
    size: Buffer
    """[2]: of the outcomes, and of the queue."""


def new_model(capacity: int) -> Model:
    kinds = dict.fromkeys(("reward", "share", "priority"), float)
    tables = columns(Outcomes, capacity, kinds), columns(Notes, capacity, kinds)
    return Model(*tables, np.zeros(capacity, np.int64), np.zeros(2, np.int64))


def record(model: Model, choice: int, reward: float, view: int) -> None:
    outcomes, notes = model.outcomes, model.notes
    notes.tries[choice] += 1
    share, outcome, found = max(1 / notes.tries[choice], _LEAST_SHARE), notes.outcome[choice], 0
    while outcome:
        outcomes.share[outcome] *= 1 - share
        found = outcome if outcomes.reached[outcome] == view else found
        outcome = outcomes.sibling[outcome]
    if not found:
        found = model.size[0] = model.size[0] + 1
        if found == len(outcomes.reached):
            raise FullError
        outcomes.choice[found], outcomes.reached[found] = choice, view
        outcomes.sibling[found], notes.outcome[choice] = notes.outcome[choice], found
        outcomes.companion[found], notes.arrival[view] = notes.arrival[view], found
    outcomes.share[found] += share
    outcomes.reward[found] += (reward - outcomes.reward[found]) * share / outcomes.share[found]


def dyna(table: Table, rule: Rule, model: Model, rng: Rng) -> None:
    for _ in range(rule.planning):
        choice = model.outcomes.choice[1 + below(rng, model.size[0])]
        nudge(table, choice, rule.rate * _error(table, rule, model, choice))


def sweep(table: Table, rule: Rule, model: Model, choice: int) -> None:
    """Update the most urgent choices, each of which makes those that lead to it urgent."""
    _queue(table, rule, model, choice)
    for _ in range(rule.planning):
        if not model.size[1]:
            break
        choice = _most_urgent(model)
        nudge(table, choice, rule.rate * _error(table, rule, model, choice))
        outcome = model.notes.arrival[table.choices.owner[choice]]
        while outcome:
            _queue(table, rule, model, model.outcomes.choice[outcome])
            outcome = model.outcomes.companion[outcome]


def _error(table: Table, rule: Rule, model: Model, choice: int) -> float:
    outcomes, outcome, target = model.outcomes, model.notes.outcome[choice], 0.0
    while outcome:
        best = expectation(table, outcomes.reached[outcome], 0.0, False, False)
        target += outcomes.share[outcome] * (outcomes.reward[outcome] + rule.discount * best)
        outcome = outcomes.sibling[outcome]
    return target - worth(table, choice)


@outlined
def _queue(table: Table, rule: Rule, model: Model, choice: int) -> None:
    priority, notes = abs(_error(table, rule, model, choice)), model.notes
    if priority <= max(rule.threshold, notes.priority[choice]):
        return
    if not notes.place[choice]:
        notes.place[choice] = model.size[1] = model.size[1] + 1
    place, notes.priority[choice] = notes.place[choice], priority
    while place > 1 and notes.priority[model.queue[place // 2]] < priority:
        _put(model, model.queue[place // 2], place)
        place //= 2
    _put(model, choice, place)


def _most_urgent(model: Model) -> int:
    queue, priority, size = model.queue, model.notes.priority, model.size[1] - 1
    top, last, place = int(queue[1]), queue[size + 1], 1
    while 2 * place <= size:
        child = 2 * place
        child += child < size and priority[queue[child + 1]] > priority[queue[child]]
        if priority[queue[child]] <= priority[last]:
            break
        _put(model, queue[child], place)
        place = child
    _put(model, last, place)
    model.size[1], priority[top], model.notes.place[top] = size, 0.0, 0
    return top


def _put(model: Model, choice: int, place: int) -> None:
    model.queue[place], model.notes.place[choice] = choice, place
