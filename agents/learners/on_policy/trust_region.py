"""TRPO's update (Schulman et al., 2015): the natural gradient, as far as a KL bound allows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from arena.agents.learners.on_policy.lessons import Lessons, Portion
from arena.agents.learners.on_policy.settings import Trusting
from arena.agents.nets.actor_critic import Actor

_SHRINKING, _TRIES = 0.8, 12
_CURVATURE_ROWS = 1024
"""The curvature is measured on a sample. The bound is checked on all."""


def improve(actor: Actor, lessons: Lessons, settings: Trusting, rng: np.random.Generator) -> None:
    """If no step both gains and keeps the bound, the weights stay as they were."""
    weights, whole = list(actor.parameters()), lessons.portion()
    old, gain = _gain(actor, whole, settings.entropy)
    slope = _flat(torch.autograd.grad(gain, weights))
    curvature = _curvature(actor, next(lessons.batches(_CURVATURE_ROWS, rng)), settings.damping)
    direction = conjugate_gradient(curvature, slope, settings.iterations)
    step = direction * (2 * settings.kl / (direction @ curvature(direction))).sqrt()
    with torch.no_grad():
        start = _flat(weights)
        for shrunk in range(_TRIES if step.isfinite().all() else 0):
            _assign(weights, start + step * _SHRINKING**shrunk)
            new, new_gain = _gain(actor, whole, settings.entropy)
            if old.divergences(new) @ whole.weights <= settings.kl and gain < new_gain < np.inf:
                return
        _assign(weights, start)


def conjugate_gradient(product: Callable[[Tensor], Tensor], goal: Tensor, steps: int) -> Tensor:
    """The vector whose product is `goal`, for a symmetric, positive definite matrix."""
    solution, residual, direction = torch.zeros_like(goal), goal, goal
    size = first_size = goal @ goal
    for _ in range(steps):
        if not size > 1e-12 * first_size:
            break
        image = product(direction)
        length = size / (direction @ image)
        solution, residual = solution + length * direction, residual - length * image
        size, last_size = residual @ residual, size
        direction = residual + size / last_size * direction
    return solution


def _gain(actor: Actor, portion: Portion, entropy: float) -> tuple[Any, Tensor]:
    policy = portion.policy(actor)
    worth = portion.ratios(policy) * portion.advantages + entropy * policy.entropies()
    return policy, worth @ portion.weights


def _curvature(actor: Actor, portion: Portion, damping: float) -> Callable[[Tensor], Tensor]:
    """Products with the Fisher matrix: into the outputs, through the divergence's curve, and back.

    That equals the second derivative through the whole net, and is quicker.
    """
    weights, grad = list(actor.parameters()), torch.autograd.grad
    with torch.backends.cudnn.flags(enabled=False):  # Its GRU has no second derivative.
        outputs = actor(*portion.inputs)[0]
    probe, moved = torch.zeros_like(outputs, requires_grad=True), outputs.detach().requires_grad_()
    pulled = _flat(grad(outputs, weights, probe, create_graph=True))
    old, new = portion.read(outputs.detach()), portion.read(moved)
    [slope] = grad(old.divergences(new) @ portion.weights, moved, create_graph=True)

    def product(vector: Tensor) -> Tensor:
        pushed = grad(pulled, probe, vector, retain_graph=True)
        curved = grad(slope, moved, pushed, retain_graph=True)
        return _flat(grad(outputs, weights, curved, retain_graph=True)) + damping * vector

    return product


def _flat(parts: Sequence[Tensor]) -> Tensor:
    return torch.cat([part.reshape(-1) for part in parts])


def _assign(weights: Sequence[Tensor], flat: Tensor) -> None:
    for part, values in zip(
        weights, flat.split_with_sizes([w.numel() for w in weights]), strict=True
    ):
        part.copy_(values.view(part.shape))
