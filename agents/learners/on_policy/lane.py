"""A batch of games that the policy plays, and the advantages that its decisions had."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.agents.learner import Arrays, grouped
from arena.agents.learners import crews, global_state
from arena.agents.learners.ledger import ENDED, NONE
from arena.agents.learners.on_policy.agent import sample
from arena.agents.learners.on_policy.settings import OnPolicy
from arena.agents.learners.rollouts import Rollouts, Turn, joined, verify_finite
from arena.agents.nets.actor_critic import Maker
from arena.agents.netted import Floats
from arena.games import controls
from arena.games.batch import Ints
from arena.games.game import Buffer, Game
from arena.games.jit.kernel import Routine

_ROWS_AT_ONCE = 2048


class Choices(NamedTuple):
    """One row a decision."""

    observations: NDArray[Any]
    mates: NDArray[Any]
    """If the critic is central, the global state or the rest of the team's observations."""
    seats: Ints
    masks: NDArray[np.bool_]
    memories: Floats
    outputs: Floats
    """Of the policy that played."""
    actions: NDArray[Any]
    moments: Ints
    """A number that the decisions of one team's joint action share."""

    def contexts(self, rows: Ints | slice) -> NDArray[Any]:
        """What the critic sees."""
        own = self.observations[rows]
        return np.hstack([own, self.mates[rows]]) if self.mates.shape[1] else own


class Verdicts(NamedTuple):
    advantages: Floats
    returns: Floats
    gaps: Ints
    """How many rows on the seat's next decision is; ENDED; or NONE, and it teaches nothing."""


class Harvest(NamedTuple):
    choices: Choices
    verdicts: Verdicts
    finished: int
    recent: NDArray[np.float64]


class Lane(Rollouts):
    def __init__(
        self,
        settings: OnPolicy,
        build: Callable[[], Game[Any]],
        nets: Maker,
        seed: int,
    ) -> None:
        self._settings, (self._actors, self._critics), game = settings, nets(), build()
        super().__init__(game, settings.games, self._actors, seed, settings.team_spirit)
        self._mates, self._state_size = settings.mates(game), len(settings.state_sizes(game))
        self._choices: list[Choices] = []

    def warm_up(self) -> None:
        super().warm_up()
        none = np.zeros(0, np.float32)
        advantages(none, none, np.zeros(0, np.int64), 1, 1)

    def play(self, weights: Arrays | None, step: int, rng: np.random.Generator) -> Harvest:
        """Decisions that were left open belong to the last policy, and are dropped."""
        if weights:
            self._actors.load(grouped(weights)["actors"])
            self._critics.load(grouped(weights)["critics"])
        settings, game = self._settings, self.game
        self._choices, self.entered, self._ledger.open[:] = [], 0, NONE
        outcomes = self._roll(settings.rollout * crews.movers(game), rng)
        choices = joined(self._choices)
        verify_finite(step, reward=outcomes.rewards, observation=choices.observations)
        verify_finite(step, state=choices.mates[:, : self._state_size])
        rewards, gaps = np.zeros(self.entered, np.float32), np.full(self.entered, NONE)
        rewards[outcomes.entries] = outcomes.rewards
        gaps[outcomes.entries] = outcomes.next - outcomes.entries * (outcomes.next != ENDED)
        if game.stacked > 1:  # Atari's are clipped by custom.
            rewards = rewards.clip(-1, 1)
        values = self._values(choices)
        found = advantages(rewards, values, gaps, settings.discount, settings.trace)
        return Harvest(choices, Verdicts(found, found + values, gaps), self.finished, self.recent)

    def _choose(self, turn: Turn, rng: np.random.Generator) -> tuple[Ints, Floats]:
        game, (slots, seats, seen, masks, memories, _) = self.game, turn
        outputs, after = self._actors.evaluate(seen, seats, memories)
        chosen = sample(outputs, masks, rng.random(masks.shape))
        mates = seen[:, :0]
        if others := self._mates.shape[1]:
            mates = self.observe(slots.repeat(others), self._mates[seats].ravel())
            mates = mates.reshape(len(slots), others * game.observation_size)
        elif self._state_size:
            mates = global_state.read(self.batch, slots, self._state_size)
        moments = self._ledger.moments(slots, seats)
        self._choices.append(Choices(seen, mates, seats, masks, memories, outputs, chosen, moments))
        return controls.levels(chosen) if game.continuous else chosen, after

    def _values(self, choices: Choices) -> Floats:
        values, size = np.zeros(self.entered, np.float32), _ROWS_AT_ONCE // self.game.stacked**2
        for rows in (slice(start, start + size) for start in range(0, len(values), size)):
            inputs = choices.contexts(rows), choices.seats[rows], choices.memories[rows]
            values[rows] = self._critics.evaluate(*inputs)[0][:, 0]
        return values


def advantages(
    rewards: Floats, values: Floats, gaps: Ints, discount: float, trace: float
) -> Floats:
    """Generalised advantage estimates (Schulman et al., 2016)."""
    found = np.zeros_like(values)
    _estimate(rewards, values, gaps, float(discount), float(trace), found)
    return found


@Routine
def _estimate(
    rewards: Buffer, values: Buffer, gaps: Buffer, discount: float, trace: float, found: Buffer
) -> None:
    for row in range(len(values) - 1, -1, -1):
        if gaps[row] != NONE:
            found[row] = rewards[row] - values[row]
        if gaps[row] > 0:
            found[row] += discount * (values[row + gaps[row]] + trace * found[row + gaps[row]])
