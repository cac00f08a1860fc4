"""The application, and the arguments that several commands take."""

import faulthandler
import logging
import signal
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup, TyperOption

from arena.games.errors import InputError


class _Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for command in self.commands.values():  # It may be given after a command's name too.
            command.params += [option for option in self.params if option.name == "debug"]

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Refuse an option that is given twice, of which Typer would drop the first."""
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:  # A shell that completes wants no errors.
            parser = command.make_parser(typer.Context(command, ctx, name))
            for option, count in Counter(parser.parse_args(list(rest))[2]).items():
                if count > 1 and isinstance(option, TyperOption) and _has_one_value(option):
                    raise InputError(f"{option.opts[0]} is given {count} times; give it once")
        return name, command, rest


def _debug(is_given: bool) -> None:
    if is_given:
        logging.getLogger("arena").setLevel(logging.DEBUG)
        if sys.platform != "win32":  # Ctrl-C then shows where the command was.
            faulthandler.register(signal.SIGINT, 2, chain=True)


def _has_one_value(option: TyperOption) -> bool:
    return not option.multiple and (not option.is_flag or bool(option.secondary_opts))


app = typer.Typer(
    cls=_Commands,
    help="Tournaments, play and training for game-playing agents.",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _games() -> list[str]:
    from arena.api.listing import playable_games

    return list(playable_games())


def _agents() -> list[str]:
    from arena.agents.external.engine import ENGINES
    from arena.agents.registry import AGENTS

    return [*AGENTS, *ENGINES]


def _learners() -> list[str]:
    from arena.agents.registry import LEARNERS

    return list(LEARNERS)


def named(metavar: str, help: str = "") -> Any:
    """An argument that a shell completes with the names of its kind, or else with files."""
    kinds = {
        "GAME": (_games, GAME_HELP),
        "AGENT": (_agents, AGENT_HELP),
        "LEARNER": (_learners, "A learner, such as alphazero, dqn, ppo or q_learning."),
        "NAME": (lambda: _agents() + _learners(), ""),
    }
    names, usual = kinds[metavar.strip("[].")]
    return Argument(metavar=metavar, help=help or usual, autocompletion=names)


GAME_HELP = "A game, such as connect_four, hex:size=7, openspiel/chess or my_game.py:Nim."
AGENT_HELP = "An agent, such as mcts:sims=800 or my_bot.py:MyBot."
Game = Annotated[str, named("GAME")]
Source = Annotated[Path, Argument(metavar="FILE_OR_DIR", help="Results, or a training run.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
Seed = Annotated[
    int | None,
    Option(
        metavar="N",
        help="Decides every game. "
        "[default: 0, or a random secret one with a bot in a game of secrets or luck]",
    ),
]
Workers = Annotated[int | None, Option(metavar="N", help="Processes. [default: one a core]")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
]
Timeout = Annotated[float, Option(metavar="SECONDS", help="The limit on a bot's move.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="These settings, in a file.")]
Sprt = Annotated[
    str | None,
    Option("--sprt", metavar="ELO0,ELO1[,ALPHA,BETA]", help="Test the first of two entrants."),
]
SprtModel = Annotated[
    str | None, Option(metavar="NAME", help="Its Elo: normalized (default), logistic or bayesian.")
]
Anchors = Annotated[
    list[str] | None, Option("--anchor", metavar="NAME=ELO", help="Fix a rating; may be repeated.")
]


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Show the version.")] = False,
    debug: Annotated[
        bool, Option("--debug", help="Show whole tracebacks.", callback=_debug, expose_value=False)
    ] = False,
) -> None:
    if version:
        import importlib.metadata

        print(importlib.metadata.version("selfplay-arena"))
    elif not context.invoked_subcommand:
        print(context.get_help())


def parse_anchors(texts: list[str] | None) -> dict[str, float] | None:
    anchors = {}
    for text in texts or ():
        name, _, elo = text.rpartition("=")  # A name may hold "=" too.
        if name in anchors:
            raise InputError(f"the anchor {name} is given twice")
        try:
            anchors[name] = float(elo)
        except ValueError:
            raise InputError(f"an anchor is written NAME=ELO, not {text!r}") from None
    return anchors or None
