"""The update of HAPPO and HATRPO (Kuba et al., 2022): one actor after another, in random order.

Each one's advantages are weighted by how much likelier the actors before it have made their parts
of the joint action. So it improves on its partners as they now are, and the team's return cannot
fall through changes that were each good alone. Where seats take turns, no action is joint.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import torch

from arena.agents.learners.ledger import NONE
from arena.agents.learners.on_policy.lessons import Lessons
from arena.agents.nets.actor_critic import Actor
from arena.agents.nets.stored import array


def improve_in_turn(
    courses: Mapping[Actor, Lessons],
    improve: Callable[[Actor, Lessons], None],
    rng: np.random.Generator,
) -> None:
    actors = list(courses)
    moments = courses[actors[0]].choices.moments
    products = np.ones(moments.max() + 1, np.float32)
    for left, number in zip(range(len(actors))[::-1], rng.permutation(len(actors)), strict=True):
        actor, lessons = actors[number], courses[actors[number]]
        improve(actor, replace(lessons, advantages=lessons.advantages * products[moments]))
        if left:
            whole, rows = lessons.portion(), lessons.runs.ravel()
            with torch.no_grad():
                ratios = array(whole.ratios(whole.policy(actor)))
            products[moments[rows[rows != NONE]]] *= ratios[rows != NONE]
