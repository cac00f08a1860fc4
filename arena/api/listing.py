"""What there is to play, and who can play it."""

import inspect
import typing
from dataclasses import dataclass, field
from types import GenericAlias, NoneType
from typing import Annotated, Any

from arena.agents.external.engine import ENGINES
from arena.agents.registry import AGENTS, LEARNERS, fitting
from arena.games import specs
from arena.games.adapters import openspiel
from arena.games.errors import unknown
from arena.games.registry import GAMES, adapted_games, game_options, load_game
from arena.games.specs import Parameter, Spec
from arena.games.userfile import UserFile


@dataclass(frozen=True)
class OptionInfo:
    name: str
    type: str
    default: Any
    help: str
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Listing:
    name: str
    summary: str
    options: list[OptionInfo]
    traits: dict[str, Any] = field(default_factory=dict)
    """Given for a game that was asked for by name."""


def list_games(name: str | None = None) -> list[Listing]:
    """Our games and then other libraries', or the one that a spec names."""
    summaries = {key: _summary(game) for key, game in GAMES.items()}
    summaries |= adapted_games()
    if name is None:
        return [
            Listing(key, text, _options(game_options(Spec(key)))) for key, text in summaries.items()
        ]
    spec = Spec.parse(name)
    options = _options(game_options(spec))
    if not spec.options and openspiel.needs_options(spec.name.removeprefix("openspiel/")):
        return [Listing(name, summaries[spec.name], options)]
    game = load_game(name)
    teams = list(game.team_of)  # As a game declares them, and as results files hold them.
    shown = "actions", "return_range", "chance", "hidden", "simultaneous", "compiled"
    traits = {"seats": game.seats, "teams": teams} | {name: getattr(game, name) for name in shown}
    traits["agents"] = fitting(game)
    return [Listing(name, summaries.get(spec.name) or _summary(type(game)), options, traits)]


def playable_games() -> dict[str, str]:
    """The names that need no options, with their summaries."""
    summaries = {key: _summary(game) for key, game in GAMES.items()} | adapted_games()
    return {
        name: summary
        for name, summary in summaries.items()
        if not (name.startswith("openspiel/") and openspiel.needs_options(name.partition("/")[2]))
    }


def list_agents(name: str | None = None) -> list[Listing]:
    """Our agents and learners, or the one named, which may be in a user's file."""
    known: dict[str, Any] = {**AGENTS, **ENGINES, **LEARNERS}
    if name is not None:
        spec = Spec.parse(name)
        if spec.file:
            known = {name: UserFile.read(spec.file, spec.name, "agent").load()}
        elif spec.name in known:
            known = {spec.name: known[spec.name]}
        else:
            raise unknown("agent", spec.name, known)
    return [Listing(key, _summary(a), _options(specs.parameters(a))) for key, a in known.items()]


def _summary(cls: type) -> str:
    line = (cls.__doc__ or "").strip().partition("\n")[0]
    return "" if line.startswith(f"{cls.__name__}(") else line  # A dataclass makes that one up.


def _options(parameters: list[Parameter]) -> list[OptionInfo]:
    infos = []
    for parameter in parameters:
        kind, option = parameter.kind, parameter.option
        kind = typing.get_args(kind)[0] if typing.get_origin(kind) is Annotated else kind
        members = [member for member in typing.get_args(kind) or [kind] if member is not NoneType]
        name = " or ".join(getattr(member, "__name__", str(member)) for member in members)
        name = str(kind) if isinstance(kind, GenericAlias) else name
        name = "any" if kind is specs.UNTYPED else name
        default = None if parameter.default is inspect.Parameter.empty else parameter.default
        infos.append(
            OptionInfo(parameter.name, name, default, option.help, option.low, option.high)
        )
    return infos
