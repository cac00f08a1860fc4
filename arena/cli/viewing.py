"""The commands that show games to people."""

import contextlib
import io
import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import arena
from arena.cli.app import Anchors, Json, Source, app, named, parse_anchors
from arena.games.errors import InputError

Plain = Annotated[bool, Option("--plain", help="Line by line, as without a terminal.")]
Ascii = Annotated[bool, Option("--ascii", help="Draw without Unicode.")]
Rules = Annotated[
    str | None, Option("--game", metavar="GAME", help="The games' rules, if they are in a file.")
]


@app.command()
def play(
    game: Annotated[str | None, named("[GAME]")] = None,
    agents: Annotated[
        list[str] | None, named("[AGENT]...", "Agents, or human, in seat order.")
    ] = None,
    seat: Annotated[int | None, Option(metavar="N", help="Yours, from 0. [default: 0]")] = None,
    level: Annotated[
        int | None, Option(metavar="1..10", help="If no agent is named. [default: 5]")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Results to add to. [default: in runs/]")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="[default: at random]")] = None,
    timeout: Annotated[float, Option(metavar="SECONDS", help="The wait for a bot.")] = 600,
    plain: Plain = False,
    ascii: Ascii = False,
) -> None:
    """Play a game yourself, or watch agents play."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace", newline=None)  # Stray bytes are a mistyped move.
    arena.play(
        game, agents or (), seat=seat, level=level, out=out, seed=seed, timeout=timeout,
        plain=plain, ascii=ascii,
    )  # fmt: skip


@app.command()
def replay(
    file: Source,
    id: Annotated[int | None, Argument(metavar="[ID]", help="A game's id.")] = None,
    agent: Annotated[
        str | None, Option("--agent", metavar="AGENT", help="The judge. [default: a search]")
    ] = None,
    game: Rules = None,
    plain: Plain = False,
    ascii: Ascii = False,
    as_json: Json = False,
) -> None:
    """Step through a stored game, with an evaluation of each move."""
    if not as_json:
        arena.replay(file, id, agent=agent, game=game, plain=plain, ascii=ascii)
    elif id is None:
        raise InputError("--json needs a game's ID; `arena export` lists them")
    else:
        with contextlib.redirect_stdout(sys.stderr):
            verdicts = arena.review(file, id, agent=agent, game=game)
        sys.stdout.writelines(json.dumps(vars(verdict)) + "\n" for verdict in verdicts)


@app.command()
def report(
    file: Source,
    out: Annotated[
        Path | None, Option(metavar="FILE.html", help="[default: beside or in the source]")
    ] = None,
    charts: Annotated[Path | None, Option(metavar="DIR", help="Save each chart here too.")] = None,
    format: Annotated[str, Option(metavar="png|svg", help="Of those charts.")] = "png",
    anchors: Anchors = None,
    game: Rules = None,
    as_json: Json = False,
) -> None:
    """Write results or a training run as one HTML page."""
    with contextlib.redirect_stdout(sys.stderr):
        fixed = parse_anchors(anchors)
        page = arena.report(file, out=out, charts=charts, format=format, anchors=fixed, game=game)
    print(json.dumps({"out": str(page)}) if as_json else f"Wrote {page}")
