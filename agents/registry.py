"""From agents' specs to named entrants."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from arena.agents.agent import Agent
from arena.agents.external import host
from arena.agents.external.bot import UserBot
from arena.agents.search.alphabeta import AlphaBeta
from arena.agents.search.mcts import Mcts
from arena.agents.uniform import Random
from arena.games import specs
from arena.games.errors import InputError, unknown
from arena.games.game import Game
from arena.games.registry import GameSource
from arena.games.specs import Spec
from arena.games.userfile import UserFile

AGENTS: dict[str, type[Agent]] = {"random": Random, "mcts": Mcts, "alphabeta": AlphaBeta}


@dataclass(frozen=True)
class Entrant:
    name: str
    spec: str
    """Complete with the name, and with any file's path made absolute."""
    identity: str
    """The same for all spellings of one agent with one choice of options."""
    content_hash: str
    """Of the files that a user's bot is made of; empty for our agents."""
    agent: Agent


def agent_class(name: str) -> type[Agent]:
    if name not in AGENTS:
        raise unknown("agent", name, AGENTS)
    return AGENTS[name]


def find_entrant(text: str, source: GameSource) -> Entrant:
    """Check that the agent exists, takes these options and can play the game."""
    spec = Spec.parse(text)
    options = dict(spec.options)
    name = options.pop("name", text.strip())
    if not name or not name.isprintable():
        raise InputError(f"an entrant's name must be printable text, not {name!r}")
    agent: Agent
    if spec.file:
        file = UserFile.read(spec.file, spec.name)
        agent = UserBot(host.Load(file, options, source.build))
        spec, identity, content = (
            replace(spec, file=str(file.path)),
            agent.try_out(),
            file.content_hash,
        )
    else:
        known = specs.parameters(agent_class(spec.name))
        values = specs.resolve(spec.name, known, options)
        agent, identity, content = (
            AGENTS[spec.name](**values),
            specs.identity(spec.name, known, values),
            "",
        )
    game = source.build()
    if refusal := agent.refusal(game):
        raise InputError(
            f"{spec.name} cannot play {source.identity}, which {refusal}; "
            f"try {', '.join(fitting(game))} or a bot of your own"
        )
    return _named(Entrant(name, str(spec), identity, content, agent), name)


def find_entrants(texts: Sequence[str], source: GameSource) -> list[Entrant]:
    """A spec that is given again is named with #2, #3 and so on."""
    found = {text: find_entrant(text, source) for text in dict.fromkeys(texts)}
    entrants: dict[str, Entrant] = {}
    for i, text in enumerate(texts):
        entrant, copies = found[text], texts[:i].count(text)
        entrant = _named(entrant, f"{entrant.name}#{copies + 1}") if copies else entrant
        if entrants.setdefault(entrant.name, entrant) is not entrant:
            raise InputError(f"two entrants are named {entrant.name!r}")
    return list(entrants.values())


def fitting(game: Game[Any]) -> list[str]:
    """Our agents that can play the game."""
    return [name for name, agent in AGENTS.items() if not agent().refusal(game)]


def _named(entrant: Entrant, name: str) -> Entrant:
    spec = Spec.parse(entrant.spec)
    return replace(
        entrant, name=name, spec=str(replace(spec, options=spec.options | {"name": name}))
    )
