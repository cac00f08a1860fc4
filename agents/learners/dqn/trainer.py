"""Fits the net to its own returns. Each of DQN's refinements is a few lines here or in the net."""

import copy
import functools
import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from arena.agents.learner import Arrays, grouped, prefixed
from arena.agents.learners.dqn.settings import Dqn
from arena.agents.learners.ledger import NONE
from arena.agents.learners.replay import Replay
from arena.agents.nets import devices
from arena.agents.nets.action_net import ActionNet
from arena.agents.nets.optimiser import Optimiser
from arena.agents.nets.stored import array
from arena.games.batch import Ints

_BUNDLE = 256
"""Small batches are drawn, and given their targets, this many decisions at a time."""
_PRIORITY_POWER, _LEAST_ERROR, _FIRST_CORRECTION = 0.5, 1e-3, 0.4
_AVERAGED_SHARE = 0.02
"""Of all updates so far, those that the mean remembers."""


class Inputs(NamedTuple):
    observations: NDArray[Any]
    seats: NDArray[np.int8]
    memories: NDArray[np.float32]


class Bundle(NamedTuple):
    """What some updates learn from: a line for each, in which runs lie moment by moment."""

    entries: Ints
    weights: NDArray[np.float32]
    targets: Tensor


class Trainer:
    def __init__(self, settings: Dqn, net: ActionNet, replay: Replay) -> None:
        self._settings, self._replay, self._device = settings, replay, net.support.device
        self.net, self.mean = net, copy.deepcopy(net)
        """The running mean of the weights plays better, and is what snapshots hold."""
        self.target = copy.deepcopy(net) if settings.target else net
        self._optimiser = Optimiser(net, settings.decay)
        self._runs, self.updates = settings.batch // settings.unroll, 0
        # Where updates change nothing that a bundle depends on, an idle core draws the next.
        is_coupled = settings.double or settings.prioritized or settings.recurrent
        is_ahead = settings.target and not is_coupled and settings.net != "nature"
        self._helper = devices.helper("targets") if is_ahead else None

    def warm_up(self) -> None:
        """Compile, and change nothing."""
        self._replay.warm_up()
        self.net.warm_up()

    def learn(self, updates: int, steps: int, rng: np.random.Generator) -> float:
        """Give the mean loss. The rate falls with the root of the steps, so a run can go on."""
        settings, total, left = self._settings, 0.0, updates
        age = 1 + steps / settings.steady
        rate, correction = settings.rate / math.sqrt(age), 1 - (1 - _FIRST_CORRECTION) / age
        most, period = max(1, _BUNDLE // settings.batch), settings.target or math.inf
        while left:
            span = int(min(left, period - self.updates % period))
            sizes = [min(most, span - done) for done in range(0, span, most)]
            draw = functools.partial(self._draw, correction=correction, rng=rng)
            for bundle in (self._helper.map if self._helper else map)(draw, sizes):
                total += self._fit(bundle, rate)
            self.updates, left = self.updates + span, left - span
            if self.updates % period == 0:
                self.target.follow(self.net)
        self.mean.follow(self.net, min(1.0, updates / (_AVERAGED_SHARE * self.updates)))
        return total / updates

    def _draw(self, updates: int, correction: float, rng: np.random.Generator) -> Bundle:
        length = self._settings.unroll
        drawn: tuple[Any, Any] = self._replay.sample(updates * self._runs, length, correction, rng)
        entries, weights = (
            each.reshape(length, updates, -1).swapaxes(0, 1).reshape(updates, -1) for each in drawn
        )
        targets = self.targets(entries.ravel()).unflatten(0, entries.shape)  # type: ignore[no-untyped-call]
        return Bundle(entries, weights, targets)

    def _fit(self, bundle: Bundle, rate: float) -> float:
        replay, (entries, weights, targets), errors = self._replay, bundle, []
        actions = self._tensor(replay.ring.actions[entries])[..., None, None]
        actions = actions.expand(-1, -1, 1, targets.shape[2])
        shares = self._tensor(weights / weights.shape[1])
        for some, action, target, share in zip(entries, actions, targets, shares, strict=True):
            outputs, memories = self.net(*self._inputs(some, self._runs))
            losses = self._losses(outputs.gather(1, action).squeeze(1), target)
            self._optimiser.descend(losses @ share, rate)
            errors.append(losses.detach())
            if memories is not None:  # Those from play were an older net's.
                is_followed = (following := replay.next[some]) > NONE
                replay.ring.memories[following[is_followed]] = array(memories)[is_followed]
        found = array(torch.stack(errors))
        if replay.priorities and np.isfinite(found).all():
            self._prioritise(entries[:, : self._runs], found, weights)
        return float((found * weights).mean(axis=1).sum())

    @torch.no_grad()
    def targets(self, entries: Ints) -> Tensor:
        """[entries, atoms]: the returns to learn, or their distributions."""
        settings, ring, net = self._settings, self._replay.ring, self.target
        outlook = self._replay.look_ahead(
            entries, settings.nstep, settings.discount, settings.trace
        )
        earned, share = (self._tensor(each)[:, None] for each in outlook[:2])
        if settings.recall:
            return earned + share * self._tensor(ring.values[outlook.reached, None])
        inputs = self._inputs(outlook.reached, len(entries))
        outputs = net(*inputs)[0]
        choosing = net.means(self.net(*inputs)[0] if settings.double else outputs)
        is_legal = self._tensor(ring.masks[outlook.reached])
        best = choosing.masked_fill(~is_legal, -math.inf).argmax(1)
        ahead = outputs[torch.arange(len(best), device=self._device), best]
        if not settings.distributional:
            return earned + share * ahead  # type: ignore[no-any-return]
        return project(earned + share * net.support, ahead.softmax(1), net.support)

    def _losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        if self._settings.distributional:
            return functional.kl_div(outputs.log_softmax(1), targets, reduction="none").sum(1)
        loss = functional.huber_loss if self._settings.huber else functional.mse_loss
        return loss(outputs, targets, reduction="none").view(-1)

    def _prioritise(self, starts: Ints, losses: NDArray[Any], weights: NDArray[Any]) -> None:
        """A run's priority is its worst error. One that was of no use is not drawn again."""
        assert self._replay.priorities
        errors = losses.clip(0) if self._settings.distributional else np.sqrt(losses)
        errors = (errors + _LEAST_ERROR) * (weights > 0)
        worst = errors.reshape(len(starts), self._settings.unroll, -1).max(axis=1)
        self._replay.priorities.assign(starts.ravel(), worst.ravel() ** _PRIORITY_POWER)

    def _inputs(self, entries: Ints, runs: int) -> Inputs:
        ring, seen = self._replay.ring, self._replay.observations(entries)
        return Inputs(seen, ring.seats[entries], ring.memories[entries[:runs]])

    def _tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.from_numpy(values).to(self._device)

    def state(self) -> Arrays:
        state = prefixed("adam", self._optimiser.state()) | {"updates": np.array(self.updates)}
        for name in ("net", "mean", "target"):
            state |= prefixed(name, getattr(self, name).weights())
        return state

    def restore(self, state: Arrays) -> None:
        parts, self.updates = grouped(state), int(state["updates"])
        self._optimiser.restore(parts["adam"])
        for name in ("net", "mean", "target"):
            getattr(self, name).load(parts[name])


def project(returns: Tensor, chances: Tensor, support: Tensor) -> Tensor:
    """Share each return's chance between the two nearest atoms (Bellemare et al., 2017)."""
    places = (returns.clamp(support[0], support[-1]) - support[0]) / (support[1] - support[0])
    below = places.floor().clamp_(max=len(support) - 2)
    upper = chances * (places - below).clamp_(max=1)
    projected = torch.zeros_like(chances).scatter_add_(1, below.long(), chances - upper)
    return projected.scatter_add_(1, below.long() + 1, upper)
