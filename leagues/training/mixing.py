"""Whether a learner's result is one snapshot, or a mixture that is harder to exploit."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from arena.agents.agent import DEFAULT_TIMEOUT, Agent
from arena.agents.exploitability import of_agent
from arena.agents.mixture import Mixture
from arena.agents.uniform import Random
from arena.games import extensive
from arena.games.game import Game
from arena.leagues.training.ladder import Tables
from arena.leagues.training.matchmaking import Floats

Measure = Callable[[Agent], float | None]
_MOST_SITUATIONS = 5000
_SIGNIFICANT = 2.5
"""Standard errors, which are more than usual because the worst of many results is judged."""


def may_mix(game: Game[Any]) -> bool:
    """With more sides nothing guards against the others, and a mixture earns its parts' mean."""
    return game.invites_bluffs and game.sides == 2


def exact_measure(game: Game[Any]) -> Measure | None:
    """An agent's exploitability, if that is quickly found. It is compiled here."""
    if not game.compiled or game.seats != 2 or extensive.obstacle(game):
        return None
    try:
        tree = extensive.unfold(game)
    except extensive.TooLargeError:
        return None
    if len(tree.choices(tree.nodes.memory).node) > _MOST_SITUATIONS:
        return None

    def exploitability(agent: Agent) -> float | None:
        """None if it cannot state its probabilities, as a recurrent net cannot."""
        found = of_agent(tree, agent, 1, 0, DEFAULT_TIMEOUT)
        return None if found.samples else found.exploitability

    exploitability(Random())
    return exploitability


def least_exploitable(
    candidates: Sequence[Floats], agent: Callable[[int], Agent], measure: Measure
) -> Floats | None:
    """Each candidate has a share for each snapshot."""
    found = []
    for shares in candidates:
        parts = np.flatnonzero(shares).tolist()
        if (gain := measure(Mixture(list(map(agent, parts)), shares[parts].tolist()))) is None:
            return None
        found.append(gain)
    return candidates[int(np.argmin(found))]


def is_safer(shares: Floats, single: int, tables: Tables) -> bool:
    """Whether another snapshot is shown to beat the single one, and none the mixture as badly."""
    leads = (2 * tables.scores[single] - 1) * np.sqrt(tables.games[single])
    is_beaten = leads.min() < -_SIGNIFICANT
    return bool(is_beaten and (shares @ tables.payoffs).min() > tables.payoffs[single].min())
