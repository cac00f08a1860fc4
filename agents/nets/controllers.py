"""Nets for continuous actions: one that steers, and one that judges how a team steers."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from arena.agents.nets.action_net import ActionNet

_LOG_SPREADS = -5.0, 2.0


class Steerer(ActionNet):
    """For each number of the action its mean before tanh and, with two atoms, its log deviation."""

    def means(self, outputs: Tensor) -> Tensor:
        return outputs.flatten(1)


def squashed_draw(outputs: Tensor, masks: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """Actions, and the logs of their densities. Outputs are [rows, numbers, 2]; noise is normal."""
    means, log_spreads = outputs.unbind(2)
    log_spreads = log_spreads.clamp(*_LOG_SPREADS)
    drawn = means.addcmul(log_spreads.exp(), noise)
    log_slopes = 2 * (math.log(2) - drawn - functional.softplus(-2 * drawn))  # Of tanh.
    logs = (noise.square() + math.log(2 * math.pi)) / -2 - log_spreads - log_slopes
    return torch.tanh(drawn) * masks, (logs * masks).sum(1)
