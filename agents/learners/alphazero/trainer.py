"""Fits the net to lessons, and keeps a running mean of its weights, which plays better."""

import copy
import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from arena.agents.learner import Arrays, grouped, prefixed
from arena.agents.learners.alphazero.replay import Replay
from arena.agents.learners.alphazero.selfplay import ILLEGAL, Lessons
from arena.agents.learners.alphazero.settings import AlphaZero
from arena.agents.nets.optimiser import Optimiser
from arena.agents.nets.policy_value import PolicyValueNet

_STEADY_STEPS = 50
"""After about these, the rate falls with the root of the steps: a run may be extended at will."""
_AVERAGED_SHARE = 0.01
"""Of all steps so far, those that the mean remembers."""
_UPDATES_A_SAMPLE = 8
_VALUE_WEIGHT = 2.0


class Trainer:
    def __init__(self, settings: AlphaZero, net: PolicyValueNet) -> None:
        self._settings, self._net = settings, net
        self.mean = copy.deepcopy(net)
        self._optimiser = Optimiser(net, settings.decay)

    def learn(self, replay: Replay, step: int, updates: int, seed: int) -> tuple[float, float]:
        """Give the mean losses of the policy and of the values."""
        assert self._settings.batch
        rng = np.random.default_rng([seed, step])
        memory = max(1.0, (0.1 + _AVERAGED_SHARE * step) * updates / _UPDATES_A_SAMPLE)
        rate = self._settings.rate / math.sqrt(1 + step / _STEADY_STEPS)
        totals = torch.zeros(2, device=self._net.value_scale.device)
        for left in reversed(range(updates)):
            lessons = replay.sample(self._settings.batch, rng)
            if left == updates - 1 and not self._net.plan.squashed:
                size = lessons.values.square().mean().sqrt().clamp(1e-3)
                self._net.value_scale.lerp_(size, max(0.05, 1 / step))
            losses = self._losses(lessons)
            self._optimiser.descend(losses[0] + _VALUE_WEIGHT * losses[1], rate)
            totals += losses.detach()
            if left % _UPDATES_A_SAMPLE == 0:
                self.mean.follow(self._net, 1 / memory)
        policy, value = (totals / updates).tolist()
        return policy, value

    def _losses(self, lessons: Lessons) -> Tensor:
        plan = self._net.plan
        logits, values = self._net(lessons.inputs).split([plan.actions, plan.seats], dim=1)
        logits = logits.masked_fill(lessons.policies == ILLEGAL, -1e9)
        policy = functional.cross_entropy(logits, lessons.policies.relu())
        if plan.squashed:  # tanh(x) is 2 * sigmoid(2 * x) - 1.
            chances = (lessons.values.clamp(-1, 1) + 1) / 2
            value = functional.binary_cross_entropy_with_logits(2 * values, chances)
        else:
            value = functional.huber_loss(values, lessons.values / self._net.value_scale)
        return torch.stack([policy, value])

    def state(self) -> Arrays:
        state = prefixed("net", self._net.weights()) | prefixed("mean", self.mean.weights())
        return state | prefixed("adam", self._optimiser.state())

    def restore(self, state: Arrays) -> None:
        parts = grouped(state)
        self._net.load(parts["net"])
        self.mean.load(parts["mean"])
        self._optimiser.restore(parts.get("adam", {}))
