"""One actor's share of a round, and what its policy now makes of those decisions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from arena.agents.learners.ledger import NONE
from arena.agents.learners.on_policy.lane import Choices
from arena.agents.nets.actor_critic import Actor
from arena.agents.netted import Floats
from arena.games.batch import Ints


class Categorical:
    def __init__(self, logits: Tensor, masks: Tensor | None) -> None:
        """Without masks, all actions are legal."""
        self._logs = (logits if masks is None else logits.where(masks, -1e9)).log_softmax(1)

    def log_chances(self, actions: Tensor) -> Tensor:
        return self._logs.gather(1, actions[:, None]).view(-1)

    def entropies(self) -> Tensor:
        return -(self._logs.exp() * self._logs).sum(1)

    def divergences(self, new: Self) -> Tensor:
        return (self._logs.exp() * (self._logs - new._logs)).sum(1)


class Gaussian:
    def __init__(self, outputs: Tensor, masks: Tensor | None) -> None:
        """Masks tell which numbers a seat's action has."""
        (self._means, self._logs), self._masks = outputs.chunk(2, 1), masks

    def _sum(self, terms: Tensor) -> Tensor:
        return (terms if self._masks is None else terms * self._masks).sum(1)

    def log_chances(self, actions: Tensor) -> Tensor:
        scores = (actions - self._means) / self._logs.exp()
        return -self._sum(scores.square() / 2 + self._logs + math.log(2 * math.pi) / 2)

    def entropies(self) -> Tensor:
        return self._sum(self._logs + math.log(2 * math.pi * math.e) / 2)

    def divergences(self, new: Self) -> Tensor:
        squares = (2 * self._logs).exp() + (self._means - new._means).square()
        return self._sum(new._logs - self._logs + squares / (2 * new._logs).exp() / 2 - 0.5)


class Portion(NamedTuple):
    """Some runs, moment by moment, ready for the net."""

    inputs: tuple[NDArray[Any], Ints, Floats]
    masks: Tensor | None
    actions: Tensor
    played: Tensor
    """The logs of the actions' chances when they were played."""
    advantages: Tensor
    weights: Tensor
    """They sum to 1, and are 0 past the end of a run."""

    def policy(self, actor: Actor) -> Any:
        return self.read(actor(*self.inputs)[0])

    def read(self, outputs: Tensor) -> Any:
        kind = Gaussian if self.actions.is_floating_point() else Categorical
        return kind(outputs.squeeze(2), self.masks)

    def ratios(self, policy: Any) -> Tensor:
        return (policy.log_chances(self.actions) - self.played).exp()  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Lessons:
    choices: Choices
    played: Floats
    advantages: Floats
    """Like `choices` and `played`, for all of the round."""
    runs: Ints
    """[length, runs]: the actor's own rows, each run one seat's in turn, and then NONE."""
    device: torch.device
    entropy: float

    @classmethod
    def of(cls, choices: Choices, advantages: Floats, device: torch.device) -> Self:
        """As yet without runs."""
        kind = Categorical if choices.outputs.shape == choices.masks.shape else Gaussian
        policy = kind(torch.from_numpy(choices.outputs), torch.from_numpy(choices.masks))
        played = policy.log_chances(torch.from_numpy(choices.actions)).numpy()
        entropy = float(policy.entropies().mean())
        return cls(choices, played, advantages, np.zeros((1, 0), np.int64), device, entropy)

    def own(self, is_own: NDArray[np.bool_], gaps: Ints, length: int) -> Self:
        """These rows in runs of up to `length`, with their advantages standardised."""
        advantages, rows = self.advantages[is_own], np.flatnonzero(is_own)
        standard = (self.advantages - advantages.mean()) / (advantages.std() + 1e-8)
        runs = _runs(rows, gaps, length) if length > 1 else rows[None]
        return replace(self, advantages=standard, runs=runs)

    def portion(self, columns: Ints | slice = slice(None)) -> Portion:
        choices, runs = self.choices, self.runs[:, columns]
        is_used = (runs != NONE).astype(np.float32).ravel()
        rows = np.where(runs == NONE, runs[0], runs).ravel()  # So that all stays finite.
        masks = choices.masks.take(rows, 0)
        inputs = choices.observations.take(rows, 0), choices.seats[rows], choices.memories[runs[0]]
        numbers = choices.actions[rows], self.played[rows], self.advantages[rows]
        actions, played, advantages, weights = map(
            self._tensor, (*numbers, is_used / is_used.sum())
        )
        legal = None if masks.all() else self._tensor(masks)
        return Portion(inputs, legal, actions, played, advantages, weights)

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[Portion]:
        length, count = self.runs.shape
        return map(self.portion, shuffled(count, max(1, size // length), rng))

    def _tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.from_numpy(values).to(self.device)


def shuffled(count: int, size: int, rng: np.random.Generator) -> list[Ints]:
    """The numbers below `count`, in even parts of about `size`."""
    return np.array_split(rng.permutation(count), max(1, round(count / size)))


def _runs(rows: Ints, gaps: Ints, length: int) -> Ints:
    following = np.append(np.where(gaps > 0, np.arange(len(gaps)) + gaps, NONE), NONE)
    following[~np.isin(following, rows)] = NONE
    starts, blocks = np.setdiff1d(rows, following[rows]), []
    while len(starts):
        block = [starts]
        for _ in range(length):
            block.append(following[block[-1]])
        blocks.append(block[:-1])
        starts = block[-1][block[-1] != NONE]
    return np.hstack(blocks)
