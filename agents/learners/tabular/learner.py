"""Plays epsilon-greedily, and hands each seat's trail of decisions to the rules."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from arena.agents.learner import Arrays, Opponent, Pace, prefixed
from arena.agents.learners.episodes import WIDTH, InEpisodes, episodic
from arena.agents.learners.tabular import planning, rules
from arena.agents.learners.tabular.planning import Model
from arena.agents.learners.tabular.rules import Past, Trail
from arena.agents.learners.tabular.table import END, Rule, Table, belief, greedy, new_table, view_of
from arena.agents.tabular import Valued
from arena.games.batch import Log
from arena.games.errors import InputError
from arena.games.game import CHANCE, Buffer, Game
from arena.games.jit.kernel import Slots, columns, outlined
from arena.games.numbering import FullError, in_use
from arena.games.rng import Rng, below, uniform

_REMEMBERED_STEPS = 10_000


class Lore(NamedTuple):
    rule: Rule
    table: Table
    model: Model
    past: Past
    trail: Trail
    """A stretch for each lane, which is one seat of one slot."""
    steps: Buffer
    """[lanes]: the decisions in each."""
    paid: Buffer
    """[lanes]: the seat's return at the last of them."""


def _act(game: Game[Any], states: Slots, log: Log, slot: int, lore: Lore, rng: Rng) -> int:
    seat, epsilon = log.seat[slot], lore.rule.epsilon
    lane = slot * game.seats + seat
    if lore.rule.starts and not lore.steps[lane]:
        if uniform(rng) > lore.rule.starts:
            return game.random_action(states[slot], rng)
        epsilon = 1.0
    view = view_of(game, states[slot], seat, lore.table, lore.rule)
    choice = _decide(lore, lane, view, log.returns[slot, seat], epsilon, rng)
    _learn(lore, lane, False, rng)
    return lore.table.choices.action[choice]  # type: ignore[no-any-return]


def _conclude(game: Game[Any], states: Slots, log: Log, slot: int, lore: Lore, rng: Rng) -> None:
    """Where a limit ended the game, a seat's return goes on from the last that it could see."""
    state, rule = states[slot], lore.rule
    is_cut = log.truncated[slot] or game.timed_out(state)
    for seat in range(game.seats):
        lane, can_look = slot * game.seats + seat, game.seats == 1 or game.player(state) == seat
        if lore.steps[lane] and (not is_cut or (can_look and game.player(state) != CHANCE)):
            view = view_of(game, state, seat, lore.table, rule) if is_cut else END
            _decide(lore, lane, view, log.returns[slot, seat], rule.epsilon, rng)
            _learn(lore, lane, False, rng)
        _learn(lore, lane, True, rng)
        lore.steps[lane] = 0


def _decide(lore: Lore, lane: int, view: int, returns: float, epsilon: float, rng: Rng) -> int:
    rule, table, trail = lore.rule, lore.table, lore.trail
    first, count = table.first[view], table.first[view + 1] - table.first[view]
    best, ties = greedy(table, rule, view, rng)
    choice: int = first + below(rng, count) if uniform(rng) < epsilon else best
    step = _stretch(lore, lane) + lore.steps[lane]
    trail.choice[step], trail.ratio[step] = choice, 1.0
    if rule.off_policy:
        wanted = (belief(table, rule, choice) == belief(table, rule, best)) / ties
        trail.ratio[step] = wanted and wanted / (epsilon / count + (1 - epsilon) * wanted)
    if lore.steps[lane]:
        trail.reward[step - 1] = returns - lore.paid[lane]
    lore.steps[lane], lore.paid[lane] = lore.steps[lane] + 1, returns
    return choice


def _stretch(lore: Lore, lane: int) -> int:
    return lane * (len(lore.trail.choice) // len(lore.steps))


@outlined
def _learn(lore: Lore, lane: int, is_over: bool, rng: Rng) -> None:
    """From the newest decision or, once the game is over, from those that still wait for more."""
    rule, table, trail, first = lore.rule, lore.table, lore.trail, _stretch(lore, lane)
    last = first + lore.steps[lane] - 1
    if last <= first:
        return
    if is_over and not rule.nstep:
        rules.monte_carlo(table, rule, trail, first, last)
    due = last - rule.nstep
    for step in range(max(first, due + is_over), last if is_over else min(due + 1, last)):
        if rule.threshold < 0:
            error = rules.n_step(table, rule, trail, step, last, rng)
            rules.spread(table, rule, trail, first, step, error)
        if rule.replay:
            rules.replay(table, rule, lore.past, trail, step, rng)
        if rule.planning:
            reached = table.choices.owner[trail.choice[step + 1]]
            planning.record(lore.model, trail.choice[step], trail.reward[step], reached)
            if rule.threshold < 0:
                planning.dyna(table, rule, lore.model, rng)
            else:
                planning.sweep(table, rule, lore.model, trail.choice[step])


_PLAY = episodic(_act, _conclude)


class TabularLearner(InEpisodes):
    def __init__(self, rule: Rule, game: Game[Any], seed: int, capacity: int, pace: Pace) -> None:
        super().__init__(game, seed, _PLAY, 0, 0)
        lanes, floats = (1 + WIDTH) * game.seats, {"ratio": float, "reward": float}
        past = columns(Past, _REMEMBERED_STEPS if rule.replay else 0, floats)
        self.pace, self._lore = pace, Lore(
            rule,
            new_table(capacity),
            planning.new_model(capacity if rule.planning else 0),
            past._replace(added=np.zeros(1, np.int64)),
            columns(Trail, lanes * (game.max_plies + 1), floats),
            np.zeros(lanes, np.int64),
            np.zeros(lanes),
        )  # fmt: skip

    @property
    def lore(self) -> Lore:
        return self._lore

    @property
    def _choices(self) -> int:
        table = self._lore.table
        return int(table.first[table.views.size[0]])

    def train(self, steps: int, opponents: Sequence[Opponent] = ()) -> None:
        try:
            super().train(steps, opponents)
        except FullError:
            raise InputError(
                f"the table outgrew its memory after {self.played:,} games; the last checkpoint "
                "is kept; try a larger memory= or dqn in a new --out"
            ) from None

    def progress(self) -> Mapping[str, float]:
        return {**super().progress(), "updates": int(self._lore.table.updates[0])}

    def report(self) -> Mapping[str, Any]:
        return {**self.progress(), "choices": self._choices - 1}

    def freeze(self) -> Valued:
        rule, table, known = self._lore.rule, self._lore.table, np.arange(1, self._choices)
        keys = table.views.keys[table.choices.owner[known]] + table.choices.action[known]
        values: Any = belief(table, rule, known)  # type: ignore[arg-type]
        return Valued.of(keys, values, 0.0 if rule.off_policy else rule.epsilon)

    def _kept(self) -> Arrays:
        table, model, count = self._lore.table, self._lore.model, self._choices
        kept = {"first": table.first[: table.views.size[0] + 1], "updates": table.updates}
        kept |= {"queue": model.queue[: model.size[1] + 1], "sizes": model.size}
        parts: dict[str, tuple[Any, int | None]] = {
            "views": (in_use(table.views), None),
            "afterstates": (in_use(table.afterstates), None),
            "choices": (table.choices, count),
            "cells": (table.cells, count),
            "outcomes": (model.outcomes, model.size[0] + 1),
            "notes": (model.notes, count),
            "past": (self._lore.past, None),
        }
        for prefix, (part, size) in parts.items():
            kept |= prefixed(prefix, {name: row[:size] for name, row in part._asdict().items()})
        return kept
