"""The application, and the arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from arena.games.errors import InputError

app = typer.Typer(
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
        try:
            anchors[name] = float(elo)
        except ValueError:
            raise InputError(f"an anchor is written NAME=ELO, not {text!r}") from None
    return anchors or None
