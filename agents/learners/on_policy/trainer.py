"""Improves the actors on one round's decisions, while the critics are fitted."""

import copy
import math

import numpy as np

from arena.agents.learner import Arrays, grouped, prefixed
from arena.agents.learners.ledger import NONE
from arena.agents.learners.on_policy import clipped, trust_region
from arena.agents.learners.on_policy.appraiser import Appraiser
from arena.agents.learners.on_policy.lane import Choices, Verdicts
from arena.agents.learners.on_policy.lessons import Lessons
from arena.agents.learners.on_policy.sequential import improve_in_turn
from arena.agents.learners.on_policy.settings import A3c, Gradient, OnPolicy, Trusting
from arena.agents.nets import devices
from arena.agents.nets.actor_critic import Actor, Crew, Maker
from arena.agents.nets.optimiser import Optimiser, no_denormals
from arena.games import servants
from arena.games.servants import Here, Processes

_AVERAGED_SHARE = 0.02
"""Of all rounds so far, those that the mean remembers."""
_SHARED_BATCH = 512
"""Smaller updates are mostly Python, which two threads cannot run at once."""


def averaged_share(rounds: int) -> float:
    """Of the newest weights, in the running mean."""
    return min(1.0, 1 / (_AVERAGED_SHARE * (rounds + 1)))


class Trainer:
    def __init__(
        self, settings: OnPolicy, actors: Crew, critics: Crew, elsewhere: Maker | None
    ) -> None:
        """`elsewhere` builds the nets in another process, if the run is one that uses such."""
        self._settings, self.actors, self.critics = settings, actors, critics
        self.mean = copy.deepcopy(actors)
        """The running mean of the actors plays better, and is what snapshots hold."""
        self._optimisers = {actor: Optimiser(actor, 0.0, 1e-5) for actor in actors}
        self._device, is_light = next(actors.parameters()).device, settings.net != "nature"
        is_remote = is_light and bool(elsewhere) and self._device.type == "cpu"
        is_remote &= settings.epochs > 1 or settings.batch < _SHARED_BATCH
        is_threaded = is_light and settings.batch >= _SHARED_BATCH and not isinstance(settings, A3c)
        nets = elsewhere if is_remote else lambda: (actors, critics)
        site = Processes() if is_remote else Here(devices.helper("critic") if is_threaded else None)
        self._appraiser = site.hire(Appraiser, settings, nets)
        servants.call([self._appraiser], "restore", prefixed("critics", critics.weights()))

    def learn(
        self, choices: Choices, verdicts: Verdicts, rounds: int, rng: np.random.Generator
    ) -> tuple[float, float]:
        """Give the critics' loss and the actors' entropy."""
        settings, (valuing, acting, ordering) = self._settings, rng.spawn(3)
        rate = settings.rate / math.sqrt(1 + rounds * settings.steps_a_round / settings.steady)
        self._appraiser.ask("fit", choices, verdicts, rounds, rate, valuing)
        whole = Lessons.of(choices, verdicts.advantages, self._device)
        roles = np.where(verdicts.gaps != NONE, self.actors.role_of(choices.seats), NONE)
        courses = {
            actor: whole.own(roles == role, verdicts.gaps, settings.unroll)
            for role, actor in enumerate(self.actors)
            if (roles == role).any()
        }

        def improve(actor: Actor, lessons: Lessons) -> None:
            if isinstance(settings, Trusting):
                trust_region.improve(actor, lessons, settings, acting)
            elif isinstance(settings, Gradient):
                clipped.improve(actor, self._optimisers[actor], lessons, settings, rate, acting)

        try:
            with no_denormals():
                if settings.is_sequential and courses:
                    improve_in_turn(courses, improve, ordering)
                for actor, lessons in courses.items() if not settings.is_sequential else ():
                    improve(actor, lessons)
        finally:
            loss, weights = self._appraiser.answer()
        self.critics.load(weights)
        self.mean.follow(self.actors, averaged_share(rounds))
        return loss, whole.entropy

    def weights(self) -> Arrays:
        return prefixed("actors", self.actors.weights()) | prefixed(
            "critics", self.critics.weights()
        )

    def state(self) -> Arrays:
        state = prefixed("actors", self.actors.weights()) | prefixed("mean", self.mean.weights())
        for number, optimiser in enumerate(self._optimisers.values()):
            state |= prefixed(f"adam{number}", optimiser.state())
        return state | prefixed("appraiser", servants.call([self._appraiser], "state")[0])

    def restore(self, state: Arrays) -> None:
        parts = grouped(state)
        self.actors.load(parts["actors"])
        self.mean.load(parts["mean"])
        self.critics.load(grouped(parts["appraiser"])["critics"])
        servants.call([self._appraiser], "restore", parts["appraiser"])
        for number, optimiser in enumerate(self._optimisers.values()):
            optimiser.restore(parts[f"adam{number}"])
