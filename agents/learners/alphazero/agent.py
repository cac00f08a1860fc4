"""The agent that AlphaZero freezes into: a net, and a search that it guides."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Agent, Decisions, Player, Views
from arena.agents.clock import LONGEST, Seconds
from arena.agents.learner import Arrays
from arena.agents.nets import devices
from arena.agents.nets.blueprint import Blueprint, misfit
from arena.agents.search.guided import Searcher
from arena.agents.search.selection import Guide
from arena.agents.search.tree import node_bytes
from arena.games.game import Game
from arena.games.specs import Option

if TYPE_CHECKING:
    from arena.agents.nets.policy_value import PolicyValueNet

_DEFAULT_SIMS = 400
_MAX_DEPTH = 255


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    sims: Annotated[
        int | None,
        Option(f"Simulations a move; {_DEFAULT_SIMS} by default; 0 plays the policy", 0, 10**8),
    ] = None
    c: Annotated[float, Option("Exploration, with returns scaled to [-1, 1]", 0, 1000)] = 1.5
    root: Annotated[Literal["puct", "gumbel"], Option("How the root shares out simulations")] = (
        "puct"
    )
    trust: Annotated[float, Option("For gumbel, the weight of values against priors", 0, 100)] = 0.2
    lookahead: Annotated[
        int | None, Option("Plies searched for a sure win or loss; 2 in compiled games", 0, 2)
    ] = None
    memory: Annotated[int, Option("Megabytes for trees; a full one stops growing", 1, 65_536)] = 256

    def room(self, game: Game[Any], branching: int, simulations: int | None) -> int:
        """Nodes for one search. Chance and forced moves add to those that the net rates."""
        allowed = (self.memory << 20) // node_bytes(game.seats)
        each = (branching + 2) * (2 if game.chance else 1)
        wanted = allowed if simulations is None else (simulations + 1) * each
        return min(wanted, allowed) + 2 * game.actions

    def guide(self, game: Game[Any], branching: int, simulations: int | None, noisy: bool) -> Guide:
        lookahead = 2 * game.compiled if self.lookahead is None else self.lookahead
        return Guide(
            exploration=float(self.c),
            halving=(simulations or 0) if self.root == "gumbel" else 0,
            trust=float(self.trust),
            noisy=noisy,
            lookahead=0 if simulations == 0 else lookahead,
            bounded=not game.scored,
            room=self.room(game, branching, simulations),
            depth=min(game.max_plies, _MAX_DEPTH),
        )


def new_searcher(game: Game[Any], width: int, guide: Guide, net: "PolicyValueNet") -> Searcher:
    """Rules that only Python can run stay on the CPU, wherever the net is."""
    if not net.input_scale.is_cuda or not game.compiled:
        return Searcher(game, width, guide, net.evaluate)
    from arena.agents.nets.cuda_search import CudaSearcher

    return CudaSearcher(game, width, guide, net)


@dataclass(frozen=True, kw_only=True, eq=False)
class Guided(SearchSettings, Agent):
    blueprint: dict[str, Any]
    weights: Arrays
    branching: int
    seconds: Seconds = None
    device: Annotated[devices.Device, Option("Where the net runs")] = "cpu"

    is_portable = True

    @property
    def simulations(self) -> int | None:
        """Sequential halving must know them beforehand, so there time can only cut it short."""
        is_open = self.seconds and self.root == "puct"
        return _DEFAULT_SIMS if self.sims is None and not is_open else self.sims

    def clocked(self) -> Agent:
        return replace(self, seconds=self.seconds or LONGEST)

    def refusal(self, game: Game[Any]) -> str | None:
        devices.choose(self.device)
        plan = self.blueprint
        seats = f"does not have {plan['seats']} seats" if game.seats != plan["seats"] else None
        return game.secrecy or misfit(game, plan["shape"], plan["actions"]) or seats

    def width(self, game: Game[Any]) -> int:
        tree = self.room(game, self.branching, self.simulations) * node_bytes(game.seats)
        fitting = min((self.memory << 20) // tree, 512, super().width(game))
        return 1 if self.seconds else max(1, fitting)

    def ideal_width(self, game: Game[Any]) -> int:
        return min(self.width(game), 128 if game.compiled else 16)

    def player(self, game: Game[Any]) -> Player:
        return devices.start_search(game, self.device, partial(_GuidedPlayer, self, game))


class _GuidedPlayer(Player):
    def __init__(self, agent: Guided, game: Game[Any], device: str) -> None:
        from arena.agents.nets.policy_value import new_net

        super().__init__(game, agent.width(game))
        net = new_net(Blueprint(**agent.blueprint), 0, device)
        net.load(agent.weights)
        guide = agent.guide(game, agent.branching, agent.simulations, noisy=False)
        self._agent, self._searcher = agent, new_searcher(game, self.width, guide, net)

    def act(self, views: Views) -> Decisions:
        (states, log), slots, seats = views.truth(), views.slots, views.seats
        streams, searcher, done = slots * self.game.seats + seats, self._searcher, 0
        searcher.begin(states, slots, self.game.max_plies - log.plies[slots], self.rngs[streams])
        with devices.threads(1):
            searcher.run(0)
            for amount in views.slices(self._agent.simulations, self._agent.seconds, first=1000):
                searcher.run(done := done + amount)
                if searcher.read(searcher.forest.roots.proven).all():
                    break
        found = searcher.found()
        self.rngs[streams] = found.rngs
        values: NDArray[np.float64] = found.played[np.arange(len(slots)), seats].astype(float)
        return Decisions(found.actions, values, found.proven, found.simulations)
