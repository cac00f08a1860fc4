"""The updates, as in Sutton and Barto (2018). Steps index a trail of one seat's decisions."""

from typing import NamedTuple

from arena.agents.learners.tabular.table import (
    Rule,
    Table,
    expectation,
    nudge,
    step_size,
    visit,
    worth,
)
from arena.games.game import Buffer
from arena.games.rng import Rng, below

_FAINTEST_TRACE = 1e-6


class Trail(NamedTuple):
    choice: Buffer
    ratio: Buffer
    """How much likelier the policy that is learnt about is to make it than the one that did."""
    reward: Buffer
    """Up to the next step."""


class Past(NamedTuple):
    """A ring of steps to learn from again."""

    choice: Buffer
    reward: Buffer
    following: Buffer
    added: Buffer
    """[1]"""


def monte_carlo(table: Table, rule: Rule, trail: Trail, first: int, last: int) -> None:
    """Towards whole returns. Off the policy, they are weighted by importance (section 5.7)."""
    for step in range(last - 1, first - 1, -1):
        table.cells.earliest[trail.choice[step]] = step - first
    earned, weight = worth(table, trail.choice[last]), trail.ratio[last]
    for step in range(last - 1, first - 1, -1):
        choice, earned = trail.choice[step], trail.reward[step] + rule.discount * earned
        if not rule.first_visit or table.cells.earliest[choice] == step - first:
            target, share = (weight * earned, 1.0) if rule.ordinary else (earned, weight)
            nudge(
                table, choice, visit(table, rule, choice, share) * (target - worth(table, choice))
            )
        weight *= trail.ratio[step]


def n_step(table: Table, rule: Rule, trail: Trail, step: int, last: int, rng: Rng) -> float:
    """Towards the rewards up to `last` and the estimate there (section 7.3). Gives the error.

    Q-learning is the case of one step, expected, and off the policy.
    """
    is_twin = rule.double and below(rng, 2) == 1
    target, weight = worth(table, trail.choice[last]), trail.ratio[last]
    if rule.expected:
        view, epsilon = (
            table.choices.owner[trail.choice[last]],
            rule.epsilon * (not rule.off_policy),
        )
        target, weight = expectation(table, view, epsilon, is_twin, is_twin != rule.double), 1.0
    for later in range(last - 1, step - 1, -1):
        target = trail.reward[later] + rule.discount * target
        weight *= trail.ratio[later] if later > step else 1.0
    choice = trail.choice[step]
    error = target - worth(table, choice, is_twin)
    nudge(table, choice, visit(table, rule, choice, weight) * error, is_twin)
    return error


def spread(table: Table, rule: Rule, trail: Trail, first: int, step: int, error: float) -> None:
    """TD(lambda): the steps before `step` share in its error, by their accumulating traces."""
    trace = rule.discount * rule.trace
    while step > first and trace > _FAINTEST_TRACE:
        step -= 1
        choice = trail.choice[step]
        nudge(table, choice, step_size(table, rule, choice) * trace * error)
        trace *= rule.discount * rule.trace


def replay(table: Table, rule: Rule, past: Past, trail: Trail, step: int, rng: Rng) -> None:
    """Remember the step, and apply TD(0) to some that are remembered."""
    place = past.added[0] % len(past.choice)
    past.choice[place], past.following[place] = trail.choice[step], trail.choice[step + 1]
    past.reward[place], past.added[0] = trail.reward[step], past.added[0] + 1
    for _ in range(rule.replay):
        place = below(rng, min(past.added[0], len(past.choice)))
        target = past.reward[place] + rule.discount * worth(table, past.following[place])
        choice = past.choice[place]
        nudge(table, choice, step_size(table, rule, choice) * (target - worth(table, choice)))
