"""A bot or an engine as a learner's opponent."""

from dataclasses import dataclass
from typing import Any

from arena.agents.agent import Agent, Player
from arena.agents.external.bot import UserBot
from arena.agents.external.engine import Engine
from arena.games.errors import InputError
from arena.games.game import Game


@dataclass(frozen=True, eq=False)
class Member(Agent):
    """It may keep state anywhere, so it is given whole games, one at a time."""

    name: str
    agent: Agent

    @property
    def counts_dead_stones(self) -> bool:  # type: ignore[override]
        return self.agent.counts_dead_stones

    def width(self, game: Game[Any]) -> int:
        return 1

    def player(self, game: Game[Any]) -> Player:
        return self.agent.player(game)


def as_opponent(name: str, agent: Agent) -> Agent:
    return Member(name, agent) if isinstance(agent, UserBot | Engine) else agent


def failure(name: str, kind: str, reason: str) -> InputError:
    """What stops a run, which would else learn from, or be rated by, games that nobody played."""
    advice = "mend it and give the same command again"
    return InputError(f"{name} forfeited a {kind} game by {reason}; {advice}")


def is_blamed(name: str, message: str) -> bool:
    """Whether that is its `failure`. Only an error's text comes back from another process."""
    return message.startswith(f"{name} forfeited a ")
