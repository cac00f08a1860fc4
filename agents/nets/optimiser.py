"""AdamW on torch's fused kernel, without the bookkeeping that outweighs a small net's update."""

import contextlib
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from arena.agents.learner import Arrays
from arena.agents.nets.stored import array


class Optimiser:
    def __init__(self, net: nn.Module, decay: float, damping: float = 1e-8) -> None:
        self._weights: list[Tensor] = list(net.parameters())
        self._decay, self._damping = decay, damping
        self._values = [weights.detach() for weights in self._weights]
        self._steps = self._values[0].new_zeros(())
        self._moments = {
            "exp_avg": list(map(torch.zeros_like, self._weights)),
            "exp_avg_sq": list(map(torch.zeros_like, self._weights)),
            "step": [self._steps] * len(self._weights),
        }

    def descend(self, loss: Tensor, rate: float) -> None:
        loss.backward(inputs=self._weights)  # type: ignore[no-untyped-call]
        slopes = [weights.grad for weights in self._weights if weights.grad is not None]
        means, squares, steps = self._moments.values()
        self._steps.add_(1)
        torch._fused_adamw_(
            self._values, slopes, means, squares, [], steps, lr=rate, beta1=0.9, beta2=0.99,
            weight_decay=self._decay, eps=self._damping, amsgrad=False, maximize=False,
        )  # fmt: skip
        for weights in self._weights:
            weights.grad = None

    def state(self) -> Arrays:
        return {name: array(moment) for name, moment in self._named()}

    def restore(self, state: Arrays) -> None:
        for name, moment in self._named() if state else ():
            moment.copy_(torch.tensor(state[name]))

    def _named(self) -> Iterator[tuple[str, Tensor]]:
        for name, moments in self._moments.items():
            yield from ((f"{number}.{name}", moment) for number, moment in enumerate(moments))


@contextlib.contextmanager
def no_denormals() -> Iterator[None]:
    """The moments of weights that are seldom used would decay into slow numbers."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
