"""Plays the best action but for some at random, and writes down what the replay needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.agents.learners.dqn.settings import Dqn
from arena.agents.learners.ledger import Outcomes
from arena.agents.learners.replay import Entries, entries_of
from arena.agents.learners.rollouts import Rollouts, Turn, joined
from arena.agents.nets.action_net import ActionNet
from arena.agents.netted import best_actions
from arena.games.batch import Ints
from arena.games.game import Game


class Actor(Rollouts):
    def __init__(self, settings: Dqn, game: Game[Any], net: ActionNet, seed: int) -> None:
        super().__init__(game, settings.games, net, seed)
        self._rollout, self.net, self._epsilon = settings.rollout, net, 1.0
        self._entries: list[Entries] = []

    def play(self, epsilon: float, rng: np.random.Generator) -> tuple[Entries, Outcomes]:
        self._epsilon, self._entries = epsilon, []
        outcomes = self._roll(self._rollout, rng)
        return joined(self._entries), outcomes

    def _choose(self, turn: Turn, rng: np.random.Generator) -> tuple[Ints, NDArray[np.float32]]:
        game, masks = self.game, turn.masks
        worths, after = self.net.evaluate(turn.observations, turn.seats, turn.memories)
        best, values = best_actions(worths, masks)
        actions, exploring = best.copy(), np.flatnonzero(rng.random(len(best)) < self._epsilon)
        draws = rng.random((len(exploring), game.actions))
        actions[exploring] = best_actions(draws, masks[exploring])[0]
        entries = entries_of(game, turn, actions)
        self._entries.append(entries._replace(values=values, is_greedy=actions == best))
        return actions, after
