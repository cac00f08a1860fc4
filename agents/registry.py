"""From agents' specs to named entrants."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from arena.agents import checkpoints, trained
from arena.agents.agent import Agent
from arena.agents.external import host
from arena.agents.external.bot import UserBot
from arena.agents.external.engine import ENGINES, OPTION_PREFIX, Engine
from arena.agents.human import HUMAN
from arena.agents.learner import LearnerSettings
from arena.agents.learners.alphazero.settings import AlphaZero
from arena.agents.learners.cfr import Cfr
from arena.agents.learners.dqn.settings import Dqn
from arena.agents.learners.exact import PolicyIteration, ValueIteration
from arena.agents.learners.off_policy import settings as off_policy
from arena.agents.learners.on_policy import settings as on_policy
from arena.agents.learners.tabular import settings as tabular
from arena.agents.learners.tdleaf.settings import TdLeaf
from arena.agents.search.alphabeta import AlphaBeta
from arena.agents.search.ismcts import Ismcts, Pimc
from arena.agents.search.mcts import Mcts
from arena.agents.search.momcts import Momcts
from arena.agents.uniform import Random
from arena.games import specs
from arena.games.census import idleness
from arena.games.errors import InputError, unknown
from arena.games.game import Game
from arena.games.memory import require_memory
from arena.games.registry import GameSource
from arena.games.specs import Spec
from arena.games.userfile import UserFile

AGENTS: dict[str, type[Agent]] = {
    "random": Random,
    "mcts": Mcts,
    "alphabeta": AlphaBeta,
    "ismcts": Ismcts,
    "pimc": Pimc,
    "momcts": Momcts,
}
LEARNERS: dict[str, type[LearnerSettings]] = {
    "alphazero": AlphaZero,
    "cfr": Cfr,
    "dqn": Dqn,
    **on_policy.LEARNERS,
    **off_policy.LEARNERS,
    "value_iteration": ValueIteration,
    "policy_iteration": PolicyIteration,
    **tabular.LEARNERS,
    "tdleaf": TdLeaf,
}
_SUGGESTED = "alphazero", "dqn", "sac", "ppo", "tdleaf", "q_learning"
Made = TypeVar("Made")


@dataclass(frozen=True)
class Entrant:
    name: str
    spec: str
    """Complete with the name, and with any file's path made absolute."""
    identity: str
    """The same for all spellings of one agent with one choice of options."""
    content_hash: str
    """Of a bot's or engine's files, or a trained agent's weights; empty for our agents."""
    agent: Agent


@dataclass(frozen=True)
class Recipe:
    """A learner's settings."""

    kind: Spec
    """Without options."""
    label: str
    spec: str
    """The same for all spellings of one choice of options."""
    settings: LearnerSettings

    def resolved(self, game: Game[Any], device: str) -> "Recipe":
        if not hasattr(settings := self.settings.resolved(game, device), "learner"):
            raise InputError(
                f"the learner {self.label} failed: `resolved` must return its settings, "
                f"such as self, not {settings!r:.60}"
            )
        return replace(self, settings=settings)

    @property
    def full_spec(self) -> str:
        """A user's option that text cannot hold, such as a class, is left to be resolved again."""
        if self.kind.file:
            known = specs.parameters(type(self.settings))
            values = [(p, getattr(self.settings, p.name, p.default)) for p in known]
            spelt = {p.name: str(value) for p, value in values if specs.reads_back(p, value)}
        else:
            spelt = {key: str(v) for key, v in vars(self.settings).items() if v is not None}
        options = Spec.parse(self.spec).options | spelt
        return str(replace(self.kind, options=options | {"name": self.label}))


def agent_spec(text: str, folder: Path = Path()) -> Spec:
    """The path of a run, from `folder`, may hold anything, but it hides none of our agents."""
    if _is_built_in(str(text)):
        return Spec.parse(text, folder)
    return Spec.parse(text, folder, lambda p: checkpoints.is_run(p) or specs.is_python_file(p))


def folder_spec(folder: Path) -> str:
    """What enters a run's agent, and is its path as well."""
    text = str(folder)
    return f"./{text}" if _is_built_in(text) or text.startswith("-") else text


def _is_built_in(text: str) -> bool:
    return text.partition(":")[0] in (*AGENTS, *ENGINES, HUMAN)


def find_entrant(text: str, source: GameSource, game: Game[Any]) -> Entrant:
    """Check that the agent exists, takes these options and can play the game."""
    spec = agent_spec(text)
    options = dict(spec.options)
    name = printable_name(options.pop("name", text.strip()))
    if spec.file:
        entrant = _users_bot(spec, options, source, game)
    elif spec.name in ENGINES:
        entrant = _engine(spec, options, game)
    elif spec.name in AGENTS:
        identity, agent = _configured(AGENTS[spec.name], spec.name, options)
        entrant = Entrant(name, str(spec), identity, "", agent)
    else:
        entrant = _trained(spec, options, source, game)
    if refusal := entrant.agent.refusal(game):
        raise InputError(
            f"{spec.name} cannot play {source.identity}, which {refusal}; "
            f"try {', '.join(fitting(game))} or a bot of your own"
        )
    return _named(entrant, name)


def find_learner(text: str, source: GameSource, game: Game[Any]) -> Recipe:
    spec = Spec.parse(text)
    kind, options = Spec(spec.name), dict(spec.options)
    if spec.file:
        file = UserFile.read(spec.file, spec.name, "learner")
        factory: Any = file.load()
        kind = Spec(spec.name, file=str(file.path))
        if lacking := [m for m in ("refusal", "resolved", "learner") if not hasattr(factory, m)]:
            raise InputError(f"{spec.name} is no learner: it must define {', '.join(lacking)}")
    elif not (factory := LEARNERS.get(spec.name)):
        preset = f"dqn:preset={spec.name}" if spec.name in ("nature", "rainbow", "drqn") else None
        raise unknown("learner", spec.name, LEARNERS, preset)
    label = printable_name(options.pop("name", spec.name))
    with source.blamed(learner=bool(spec.file)):  # A refusal may rest on a trial of the rules.
        identity, settings = _configured(factory, spec.name, options)
        if idle := idleness(game):
            raise InputError(f"{spec.name} cannot learn {source.identity}, which {idle}")
        if refusal := settings.refusal(game):
            suited = ["cfr"] * (game.sides > 1 and game.secret) + list(_SUGGESTED)
            others = [name for name in suited if not LEARNERS[name]().refusal(game)]
            hint = f"; try {', '.join(others)}" * bool(others)
            raise InputError(f"{spec.name} cannot learn {source.identity}, which {refusal}{hint}")
    named = Spec.parse(identity).options | ({"name": label} if label != spec.name else {})
    return Recipe(kind, label, str(replace(kind, options=named)), settings)


def trained_entrant(
    folder: Path, run: checkpoints.RunSettings, options: dict[str, str], name: str
) -> Entrant:
    found = trained.load(folder, run, options)
    spec = Spec(str(folder.resolve()), options | found.choice | {"name": name})
    return Entrant(name, str(spec), found.identity, found.content_hash, found.agent)


def printable_name(name: str) -> str:
    if not name or not name.isprintable():
        raise InputError(f"an entrant's name must be printable text, not {name!r}")
    return name


def _configured(kind: type[Made], name: str, options: dict[str, str]) -> tuple[str, Made]:
    known = specs.parameters(kind)
    values = specs.resolve(name, known, options)
    if kind.__module__.startswith("arena.") and (megabytes := values.get("memory")):
        require_memory(megabytes << 20, f"memory={megabytes}")
    return specs.identity(name, known, values), kind(**values)


def _users_bot(spec: Spec, options: dict[str, str], source: GameSource, game: Game[Any]) -> Entrant:
    file = UserFile.read(str(spec.file), spec.name, "bot")
    bot, located = (
        UserBot(host.Load(file, options, source.build)),
        replace(spec, file=str(file.path)),
    )
    return Entrant("", str(located), bot.try_out(game), file.content_hash, bot)


def _engine(spec: Spec, options: dict[str, str], game: Game[Any]) -> Entrant:
    theirs = {key: options.pop(key) for key in sorted(options) if key.startswith(OPTION_PREFIX)}
    identity, program = _configured(ENGINES[spec.name], spec.name, options)
    engine = Engine(program, {key.removeprefix(OPTION_PREFIX): v for key, v in theirs.items()})
    if not engine.refusal(game):
        engine.try_out(game)
    own = {k: v for k, v in Spec.parse(identity).options.items() if k not in ("dir", "startup")}
    located = replace(spec, options=spec.options | {"dir": engine.launch.folder})
    return Entrant(
        "", str(located), str(Spec(spec.name, own | theirs)), engine.content_hash(), engine
    )


def _trained(spec: Spec, options: dict[str, str], source: GameSource, game: Game[Any]) -> Entrant:
    folder = Path(spec.name).expanduser()
    if not checkpoints.is_run(folder):
        if spec.name == HUMAN:
            raise InputError("a human plays only in `arena play`, whose games may go to this file")
        if spec.name in LEARNERS:
            raise InputError(f"{spec.name} is a learner: enter the folder that `arena train` fills")
        if folder.name != spec.name:
            raise InputError(f"{spec.name} is not the folder of a training run")
        raise unknown("agent", spec.name, [*AGENTS, *ENGINES])
    run = checkpoints.read_settings(folder)
    entrant = trained_entrant(folder, run, options, spec.name)
    if (run.game, run.rules) != (source.identity, source.rules(game)):
        change = f"{spec.name} was trained on {run.game}, not {source.identity}"
        if run.game == source.identity:
            change = f"{spec.name} was trained on rules {run.rules}, not {source.rules(game)}"
        if not entrant.agent.is_portable:
            raise InputError(change)
        if refusal := entrant.agent.refusal(game):
            raise InputError(f"{change}, which {refusal}")
        logging.getLogger("arena").warning("%s; its observations and actions fit", change)
    return entrant


def find_entrants(texts: Sequence[str], source: GameSource, game: Game[Any]) -> list[Entrant]:
    """A spec that is given again is named with #2, #3 and so on."""
    found = {text: find_entrant(text, source, game) for text in dict.fromkeys(texts)}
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
