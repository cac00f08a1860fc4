"""What all nets share: seeded first weights, and weights as arrays."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from arena.agents.learner import Arrays

_SEEDING = threading.Lock()
_LEAST_ROWS = 8
"""Matrix libraries add up smaller batches in another order, so answers would depend on company."""


class Net(nn.Module):
    def weights(self) -> Arrays:
        return {name: array(tensor) for name, tensor in self.state_dict().items()}

    def load(self, weights: Arrays) -> None:
        self.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})

    def follow(self, other: "Net", share: float = 1.0) -> None:
        """Move this share of the way to the other's weights."""
        pairs = zip(self.state_dict().values(), other.state_dict().values(), strict=True)
        for mine, theirs in pairs:
            mine.copy_(theirs) if share == 1 else mine.lerp_(theirs, share)

    def is_finite(self) -> bool:
        return all(weights.sum().isfinite() for weights in self.parameters())


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def array(tensor: Tensor) -> NDArray[Any]:
    """A copy."""
    return tensor.detach().cpu().numpy().copy()


def padded(rows: NDArray[Any], granule: int) -> NDArray[Any]:
    """Convolutions keep compiled code for each size of batch, so they get few sizes."""
    size = _LEAST_ROWS if len(rows) <= _LEAST_ROWS else len(rows) + -len(rows) % granule
    if size == len(rows):
        return rows
    more = np.zeros((size, *rows.shape[1:]), rows.dtype)
    more[: len(rows)] = rows
    return more
