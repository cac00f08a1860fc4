"""PPO's update (Schulman et al., 2017). One step on all lessons is the plain policy gradient."""

import numpy as np
import torch
from torch import Tensor

from arena.agents.learners.on_policy.lessons import Lessons
from arena.agents.learners.on_policy.settings import Gradient
from arena.agents.nets.actor_critic import Actor
from arena.agents.nets.optimiser import Optimiser


def gains(ratios: Tensor, advantages: Tensor, clip: float, dual_clip: float | None) -> Tensor:
    """A dual clip (Ye et al., 2020) also bounds the loss on a bad action that became likelier."""
    gains = torch.minimum(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages)
    if dual_clip:
        return gains.where(advantages >= 0, torch.maximum(gains, dual_clip * advantages))
    return gains


def improve(
    actor: Actor,
    optimiser: Optimiser,
    lessons: Lessons,
    settings: Gradient,
    rate: float,
    rng: np.random.Generator,
) -> None:
    for _ in range(settings.epochs):
        for portion in lessons.batches(settings.batch, rng):
            policy = portion.policy(actor)
            worth = gains(portion.ratios(policy), portion.advantages, *settings.clips)
            if settings.entropy:
                worth = worth.add(policy.entropies(), alpha=settings.entropy)
            optimiser.descend(-(worth @ portion.weights), rate)
