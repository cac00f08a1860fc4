"""CFR+ (Tammelin, 2014) on the whole tree: alternating updates, regrets floored at 0, and an
average policy that weighs each iteration by its number."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from arena.agents import exploitability
from arena.agents.learner import Arrays, Opponent, Pace
from arena.agents.tabular import Links, Tabular, distinct_keys, has_lasting_keys
from arena.games.batch import Ints
from arena.games.extensive import Choices, Extensive, Nodes
from arena.games.game import Buffer
from arena.games.jit.kernel import Routine, columns
from arena.games.rng import mix, stir


class Tables(NamedTuple):
    """One entry for each choice."""

    regret: Buffer
    average: Buffer
    policy: Buffer


class Sweep(NamedTuple):
    """Scratch, one entry for each node."""

    own: Buffer
    """How likely the updated seat makes this node."""
    others: Buffer
    """How likely chance and the other seats make it."""
    value: Buffer


class CfrPlus:
    pace = Pace(usual=1000)

    def __init__(self, tree: Extensive) -> None:
        self.steps, self._tree = 0, tree
        nodes = tree.nodes
        self._keys = (
            nodes.sight if tree.game.legacy_views else distinct_keys(nodes.sight, _futures(tree))
        )
        self._choices = choices = tree.choices(self._keys)
        self._tables = columns(Tables, len(choices.action), dict.fromkeys(Tables._fields, float))
        self._sweep = columns(Sweep, len(choices.leading), dict.fromkeys(Sweep._fields, float))

    def train(self, steps: int, opponents: Sequence[Opponent] = ()) -> None:
        work = self._tree.nodes, self._choices, self._tables, self._sweep
        _iterate(*work, self._tree.game.seats, self.steps, steps)
        self.steps += steps

    def progress(self) -> Mapping[str, float]:
        return {}

    def report(self) -> Mapping[str, Any]:
        average, start = self._tables.average, self._choices.start
        sizes = np.diff(start)
        totals = np.add.reduceat(average, start[:-1]).repeat(sizes)
        policy = np.divide(average, totals, out=1 / sizes.repeat(sizes), where=totals > 0)
        recalled = self._tree.choices(self._tree.nodes.memory)
        spread, chosen = np.zeros(len(recalled.action)), recalled.leading >= 0
        spread[recalled.leading[chosen]] = policy[self._choices.leading[chosen]]
        found = exploitability.measure(self._tree, recalled, spread)
        return {"exploitability": found.exploitability, "values": found.values}

    def freeze(self) -> Tabular:
        nodes, choices, links = self._tree.nodes, self._choices, None
        if (self._keys != nodes.sight)[choices.node].any() or not has_lasting_keys(self._tree.game):
            children = nodes.parent[1:].argsort(kind="stable") + 1
            first = nodes.parent[children].searchsorted(np.arange(len(self._keys) + 1))
            links = Links(self._keys, first, nodes.action[children], children)
        keys = self._keys[choices.node].repeat(np.diff(choices.start)) + choices.action
        return Tabular.of(keys, self._tables.average, links=links)

    def state(self) -> Arrays:
        return {"regret": self._tables.regret, "average": self._tables.average}

    def restore(self, steps: int, state: Arrays) -> None:
        self.steps = steps
        self._tables.regret[:], self._tables.average[:] = state["regret"], state["average"]


def _futures(tree: Extensive) -> Ints:
    """Without secrets, a hash of all that can follow each node, which its view may not tell."""
    nodes = tree.nodes
    if tree.game.secret:
        return nodes.sight  # type: ignore[no-any-return]
    returns = nodes.returns.view(np.int64).reshape(len(nodes.parent), -1)
    futures = mix(nodes.mover, *returns.T) >> 1
    _hash_subtrees(nodes, mix(nodes.action, nodes.chance.view(np.int64)), futures)
    return futures


@Routine
def _hash_subtrees(nodes: Nodes, moves: Buffer, futures: Buffer) -> None:
    for node in range(len(futures) - 1, 0, -1):
        futures[nodes.parent[node]] ^= stir(stir(futures[node], moves[node]), moves[node] >> 32)


@Routine
def _iterate(
    nodes: Nodes, choices: Choices, tables: Tables, sweep: Sweep, seats: int, done: int, steps: int
) -> None:
    for iteration in range(done + 1, done + steps + 1):
        for seat in range(seats):
            for group in range(len(choices.node)):
                match_regrets(
                    tables.regret, tables.policy, choices.start[group], choices.start[group + 1]
                )
            _descend(nodes, choices, tables, sweep, seat, seats, iteration)
            _ascend(nodes, choices, tables, sweep, seat)


def match_regrets(regret: Buffer, policy: Buffer, first: int, end: int) -> None:
    """Choose in proportion to positive regret, or uniformly if there is none."""
    total = 0.0
    for i in range(first, end):
        total += max(regret[i], 0.0)
    for i in range(first, end):
        policy[i] = max(regret[i], 0.0) / total if total > 0 else 1 / (end - first)


def _descend(
    nodes: Nodes, choices: Choices, tables: Tables, sweep: Sweep, seat: int, seats: int, weight: int
) -> None:
    sweep.own[0], sweep.others[0], sweep.value[0] = 1.0, 1.0, 0.0
    for node in range(1, len(nodes.parent)):
        parent, choice = nodes.parent[node], choices.leading[node]
        step = tables.policy[choice] if choice >= 0 else nodes.chance[node]
        own = nodes.mover[parent] == seat
        sweep.own[node] = sweep.own[parent] * (step if own else 1.0)
        sweep.others[node] = sweep.others[parent] * (1.0 if own else step)
        sweep.value[node] = nodes.returns[node * seats + seat]
        if own:
            tables.average[choice] += weight * sweep.own[node]


def _ascend(nodes: Nodes, choices: Choices, tables: Tables, sweep: Sweep, seat: int) -> None:
    for node in range(len(nodes.parent) - 1, 0, -1):
        choice = choices.leading[node]
        step = tables.policy[choice] if choice >= 0 else nodes.chance[node]
        sweep.value[nodes.parent[node]] += step * sweep.value[node]
    for node in range(1, len(nodes.parent)):
        parent = nodes.parent[node]
        if nodes.mover[parent] == seat:
            gain = sweep.value[node] - sweep.value[parent]
            tables.regret[choices.leading[node]] += sweep.others[parent] * gain
    for choice in range(len(tables.regret)):
        tables.regret[choice] = max(tables.regret[choice], 0.0)
