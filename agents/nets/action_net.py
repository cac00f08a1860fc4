"""The net that gives a number for each action, such as a value or a logit, or a distribution."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from arena.agents.nets.blueprint import ActionBlueprint
from arena.agents.nets.bodies import Dense, Nature, SmallConvolution
from arena.agents.nets.marks import Marks
from arena.agents.nets.stored import Net, padded, seeded

_BODIES: dict[str, Callable[[ActionBlueprint], nn.Module]] = {
    "marks": lambda plan: Marks(plan.shape, plan.player, plan.width),
    "patterns": Dense,
    "mlp": Dense,
    "conv": SmallConvolution,
    "nature": Nature,
}


class ActionNet(Net):
    support: Tensor

    def __init__(self, plan: ActionBlueprint) -> None:
        super().__init__()
        self.plan, width = plan, plan.width
        self.noise: torch.Generator | None = None
        """What noisy layers draw from. Without it they use their means."""
        self.precision: Callable[[], AbstractContextManager[Any]] = nullcontext
        """Of the layers before the last norm, which do nearly all the work."""
        self.body: nn.Module = _BODIES[plan.kind](plan)
        is_convolutional = plan.kind in ("conv", "nature")
        self._granule = 8 if is_convolutional else 1
        features = getattr(self.body, "features", width) * plan.views
        self.seats = nn.Parameter(torch.zeros(plan.seats, features)) if plan.seats > 1 else None
        self._one_hot = np.eye(plan.seats, dtype=np.float32)
        self.controls = nn.Linear(plan.controls, features, False) if plan.controls else None
        self.first_norm = _norm(plan.norm and not is_convolutional, features)
        self.hidden, self.norm = _Linear(features, width, plan.noisy), _norm(plan.norm, width)
        self.core = nn.GRU(width, width) if plan.recurrent else None
        self.head = _Linear(width, (plan.actions + plan.dueling) * plan.atoms, plan.noisy)
        support = torch.linspace(-plan.bound, plan.bound, plan.atoms)
        self.register_buffer("support", support, persistent=False)

    def forward(
        self,
        observations: NDArray[Any],
        seats: NDArray[Any],
        memory: NDArray[np.float32],
        controls: Tensor | None = None,
    ) -> tuple[Tensor, Tensor | None]:
        """[rows, actions, atoms], and if it is recurrent the memory after each row.

        Observations are flat. Rows are moments, each of as many games as `memory` has rows.
        """
        plan = self.plan
        with self.precision():
            features = self._features(observations, seats, controls)
        features, after = self.norm(features.float()).relu_(), None
        if self.core:
            before = self._tensor(memory)[None]
            after = self.core(features.view(-1, len(memory), plan.width), before)[0].flatten(0, 1)
            features = features + after
        outputs = self.head(features, self.noise).view(len(features), -1, plan.atoms)
        if plan.dueling:
            worth, advantages = outputs.split([1, plan.actions], 1)
            outputs = worth + advantages - advantages.mean(1, keepdim=True)
        return outputs, after

    def _features(
        self, observations: NDArray[Any], seats: NDArray[Any], controls: Tensor | None
    ) -> Tensor:
        plan = self.plan
        features = self.body(observations.reshape(len(seats) * plan.views, -1))
        features = features.reshape(len(seats), -1) if plan.views > 1 else features
        if self.seats is not None:
            features = features.addmm(self._tensor(self._one_hot[seats % plan.seats]), self.seats)
        if self.controls:
            features = features + self.controls(controls)
        return self.hidden(self.first_norm(features).relu_(), self.noise)  # type: ignore[no-any-return]

    def _tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.from_numpy(values).to(self.support.device)

    def scale_inputs(self, sizes: NDArray[np.float32]) -> None:
        if isinstance(self.body, Dense):
            self.body.scale.copy_(self._tensor(np.resize(1 / sizes, len(self.body.scale))))

    def warm_up(self) -> None:
        """Compile what learning needs."""
        plan, kind = self.plan, np.uint8 if self.plan.brightest else np.float32
        blank = np.zeros((1, plan.views * math.prod(plan.shape)), kind)
        outputs = self(blank, np.zeros(1, int), np.zeros((1, plan.memory), np.float32))[0]
        torch.autograd.grad(outputs.sum(), list(self.parameters()), allow_unused=True)

    def means(self, outputs: Tensor) -> Tensor:
        """[rows, actions]: expected returns, in units of `plan.unit`."""
        return (
            outputs[..., 0] if self.plan.atoms == 1 else (outputs.softmax(2) * self.support).sum(2)
        )

    @torch.inference_mode()
    def evaluate(
        self, observations: NDArray[Any], seats: NDArray[Any], memory: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The means and the new memories, one moment on. No row depends on the others."""
        count, flat = (
            len(seats),
            observations.reshape(len(seats), math.prod(observations.shape[1:])),
        )
        outputs, after = self(*(padded(each, self._granule) for each in (flat, seats, memory)))
        memory = memory if after is None else after.cpu().numpy()[:count]
        return self.means(outputs).cpu().numpy()[:count], memory


def new_net(plan: ActionBlueprint, seed: int, device: str) -> ActionNet:
    with seeded(seed):
        return ActionNet(plan).to(device)


def _norm(is_used: bool, width: int) -> nn.Module:
    return nn.LayerNorm(width) if is_used else nn.Identity()


class _Linear(nn.Linear):
    """If noisy, with the factorised noise of Fortunato et al., drawn anew for each row."""

    def __init__(self, inputs: int, outputs: int, noisy: bool) -> None:
        super().__init__(inputs, outputs)
        self.spread = nn.Linear(inputs, outputs) if noisy else None
        for weights in self.spread.parameters() if self.spread else ():
            nn.init.constant_(weights, 0.5 / math.sqrt(inputs))

    def forward(self, inputs: Tensor, noise: torch.Generator | None = None) -> Tensor:
        outputs = super().forward(inputs)
        if not (self.spread and noise):
            return outputs
        sizes = self.in_features, self.out_features
        draws = torch.randn(len(inputs), sum(sizes), generator=noise, device=inputs.device)
        before, after = (draws.sign() * draws.abs().sqrt()).split_with_sizes(sizes, 1)
        return outputs.addcmul(self.spread(inputs * before), after)
