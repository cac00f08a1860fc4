"""The commands. Each calls one function of `arena`, and imports it late so that help is quick."""

import contextlib
import dataclasses
import json
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import arena
from arena.cli.app import (
    Anchors,
    Cluster,
    Config,
    Game,
    Json,
    Seed,
    Source,
    Sprt,
    SprtModel,
    Timeout,
    Workers,
    app,
    named,
    parse_anchors,
)
from arena.cli.interrupts import if_overdue
from arena.games.errors import InputError

if TYPE_CHECKING:
    from arena.api.listing import Listing

_SHOW_ONE = "Show this one, with its options."


@app.command()
def tournament(
    game: Annotated[str | None, named("GAME")] = None,
    agents: Annotated[list[str] | None, named("AGENT...")] = None,
    games: Annotated[
        int | None,
        Option(metavar="N", help="Games a pairing. [default: 100, or until a test ends]"),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Results to start or extend. [default: in runs/]")
    ] = None,
    seed: Seed = None,
    workers: Workers = None,
    cluster: Cluster = None,
    timeout: Annotated[
        float | None,
        Option(metavar="SECONDS", help="The wait for a bot or engine. [default: 10, or the clock]"),
    ] = None,
    format: Annotated[
        str | None,
        Option(
            metavar="NAME", help="round-robin (default), gauntlet, swiss, knockout or adaptive."
        ),
    ] = None,
    stages: Annotated[int | None, Option(metavar="N", help="Of a Swiss tournament.")] = None,
    precision: Annotated[
        float | None,
        Option(
            metavar="WIDTH",
            help="Stop adaptive once all intervals are within this: "
            "in Elo, or in returns where the margin matters.",
        ),
    ] = None,
    openings: Annotated[
        str | None,
        Option(metavar="FILE|PLIES|none", help="A book, or random plies. [default: the game's]"),
    ] = None,
    tc: Annotated[
        str | None, Option("--tc", metavar="[MOVES/]SECONDS[+INC]", help="A clock for each seat.")
    ] = None,
    margin: Annotated[
        float | None, Option(metavar="SECONDS", help="By which a clock may run over. [default: 0]")
    ] = None,
    resign: Annotated[
        str | None, Option(metavar="SCORE[,MOVES]", help="Adjudicate losses, in centipawns.")
    ] = None,
    draw: Annotated[
        str | None, Option(metavar="SCORE[,MOVES,AFTER]", help="Adjudicate draws, likewise.")
    ] = None,
    sprt: Sprt = None,
    sprt_model: SprtModel = None,
    anchors: Anchors = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Play agents against each other and rate them."""
    with _watching() as progress:
        results = arena.tournament(
            game, agents or None, games=games, out=out, seed=seed, workers=workers, timeout=timeout,
            format=format, stages=stages, precision=precision, openings=openings, tc=tc,
            margin=margin, resign=resign, draw=draw, sprt=sprt, sprt_model=sprt_model,
            anchors=parse_anchors(anchors), cluster=cluster, config=config, progress=progress,
        )  # fmt: skip
    _show_results(results, as_json)


@app.command()
def train(
    game: Annotated[str | None, named("GAME")] = None,
    learners: Annotated[list[str] | None, named("LEARNER...")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run's folder, to start or extend.")
    ] = None,
    minutes: Annotated[float | None, Option(metavar="M", help="Total training time.")] = None,
    steps: Annotated[int | None, Option(metavar="N", help="Total steps.")] = None,
    seed: Seed = None,
    league: Annotated[
        str | None, Option(metavar="NAME", help="self, history, pfsp, alphastar or psro.")
    ] = None,
    device: Annotated[
        str | None, Option(metavar="auto|cpu|cuda", help="Where nets run. [default: auto]")
    ] = None,
    members: Annotated[
        list[str] | None,
        Option("--member", metavar="AGENT", help="A fixed opponent; may be repeated."),
    ] = None,
    anchors: Annotated[
        list[str] | None,
        Option("--anchor", metavar="AGENT", help="An agent to rate against; the last is 0 Elo."),
    ] = None,
    every: Annotated[int | None, Option(metavar="STEPS", help="Between snapshots.")] = None,
    rating_games: Annotated[int | None, Option(metavar="N", help="For each snapshot.")] = None,
    pool: Annotated[
        int | None, Option(metavar="N", help="Snapshots kept. [default: 32, or 4 a learner]")
    ] = None,
    cluster: Cluster = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Train learners in a league; its folder is then an agent."""
    with _watching() as progress:
        results = arena.train(
            game,
            learners or None,
            out=out,
            steps=steps,
            minutes=minutes,
            seed=seed,
            league=league,
            device=device,
            members=members or None,
            anchors=anchors or None,
            every=every,
            rating_games=rating_games,
            pool=pool,
            cluster=cluster,
            config=config,
            progress=progress,
        )
    _show_results(results, as_json)


@app.command()
def resume(
    file: Source,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Finish a tournament or training that was stopped."""
    with _watching() as progress:
        results = arena.resume(file, workers=workers, cluster=cluster, progress=progress)
    _show_results(results, as_json)


@app.command()
def ratings(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Results, runs, exports, PGN, SGF or CSV.")
    ],
    columns: Annotated[
        str | None,
        Option(
            metavar="A,B[,RESULT|,SCORE,SCORE]",
            help="A CSV's columns, by name or number: two players and the first one's result, "
            "or the score of each. Two alone are the winner and the loser.",
        ),
    ] = None,
    seat_advantage: Annotated[
        bool | None,
        Option(
            "--seat-advantage/--no-seat-advantage",
            help="Fit the first seat's advantage. [default: where a file names seats]",
        ),
    ] = None,
    anchors: Anchors = None,
    sprt: Sprt = None,
    sprt_model: SprtModel = None,
    as_json: Json = False,
) -> None:
    """Rate the games of several files together."""
    results = arena.ratings(
        *files, columns=columns, seat_advantage=seat_advantage, anchors=parse_anchors(anchors),
        sprt=sprt, sprt_model=sprt_model,
    )  # fmt: skip
    _show_results(results, as_json)


@app.command()
def export(
    file: Source,
    format: Annotated[
        str | None,
        Option(metavar="jsonl|csv|pgn|sgf", help="[default: the suffix of --out, or else jsonl]"),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A new file to write to.")] = None,
    as_json: Annotated[bool, Option("--json", help="The same as --format jsonl.")] = False,
) -> None:
    """Print the stored games."""
    if as_json and format not in (None, "jsonl"):
        raise InputError(f"--json is --format jsonl, so it does not go with {format}")
    arena.export(file, format="jsonl" if as_json else format, out=out)


@app.command()
def analyse(
    game: Game,
    agent: Annotated[str, named("AGENT")],
    moves: Annotated[str | None, Option(metavar="LINE", help='Moves, such as "4 4 3".')] = None,
    positions: Annotated[Path | None, Option(metavar="FILE", help="One such line each.")] = None,
    exploitability: Annotated[
        bool, Option("--exploitability", help="Measure the whole policy, in a small game.")
    ] = False,
    samples: Annotated[
        int, Option(metavar="N", help="For that, the moves to ask of a search in each situation.")
    ] = 100,
    as_map: Annotated[
        bool, Option("--map", help="Draw the move and value on each cell of a gridworld.")
    ] = False,
    seed: Annotated[int, Option(metavar="N", help="For the agent and for chance.")] = 0,
    timeout: Timeout = 10,
    as_json: Json = False,
) -> None:
    """Ask an agent for its move and value in positions."""
    if exploitability + as_map + bool(moves or positions) > 1:
        raise InputError("--exploitability and --map each cover the whole game, and go alone")
    if as_map:
        _show_map(game, agent, as_json, seed=seed, timeout=timeout)
        return
    if exploitability:
        with contextlib.redirect_stdout(sys.stderr):
            measured = arena.exploitability(
                game, agent, samples=samples, seed=seed, timeout=timeout
            )
        _show(as_json, vars(measured), lambda pages: pages.exploitability(measured))
        return
    with contextlib.redirect_stdout(sys.stderr):
        found = arena.analyse(
            game, agent, moves=moves, positions=positions, seed=seed, timeout=timeout
        )
    if as_json:
        sys.stdout.writelines(json.dumps(analysis.to_dict()) + "\n" for analysis in found)
    else:
        from arena.terminal import fronts, pages

        pages.show(pages.analyses(found))
        for analysis in found:
            if analysis.front:
                pages.show(fronts.page(analysis))


@app.command()
def tune(
    game: Game,
    agent: Annotated[str, named("AGENT", 'With ranges: "mcts:c=0.3..2,rave=0..1000".')],
    against: Annotated[
        str | None, Option(metavar="AGENT", help="[default: the agent without those options]")
    ] = None,
    trials: Annotated[int, Option(metavar="N", help="Settings to try.")] = 40,
    games: Annotated[int, Option(metavar="N", help="For each.")] = 40,
    seed: Seed = None,
    workers: Workers = None,
    cluster: Cluster = None,
    timeout: Timeout = 10,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="For the games, to start or go on. [default: in runs/]"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Find good options by play, and confirm them on fresh games."""
    with _watching(is_part=True) as progress:
        tuned = arena.tune(
            game, agent, against=against, trials=trials, games=games, seed=seed, workers=workers,
            cluster=cluster, timeout=timeout, out=out, progress=progress,
        )  # fmt: skip
    from arena.terminal import standings

    _show(as_json, tuned.to_dict(), lambda _: standings.tuned(tuned))


@app.command()
def serve(game: Game, agent: Annotated[str, named("AGENT")]) -> None:
    """Be an engine for other programs: UCI for chess, GTP for go."""
    arena.serve(game, agent)


@app.command()
def check(
    game: Game,
    agent: Annotated[str | None, named("[AGENT]")] = None,
    timeout: Timeout = 10,
    as_json: Json = False,
) -> None:
    """Test your game or bot, and say what is wrong with it."""
    from arena.terminal.live import Watcher

    with contextlib.redirect_stdout(sys.stderr), Watcher():
        report = arena.check(game, agent, timeout=timeout)
    _show(as_json, {"ok": report.ok} | vars(report), lambda pages: pages.check(report))
    raise typer.Exit(0 if report.ok else 1)


@app.command()
def games(
    name: Annotated[str | None, named("[GAME]", _SHOW_ONE)] = None, as_json: Json = False
) -> None:
    """List the games."""
    _show_listings(arena.list_games, name, as_json)


@app.command()
def agents(
    name: Annotated[str | None, named("[NAME]", _SHOW_ONE)] = None, as_json: Json = False
) -> None:
    """List the agents and learners."""
    _show_listings(arena.list_agents, name, as_json)


@contextlib.contextmanager
def _watching(
    is_part: bool = False,
) -> Iterator[Callable[["arena.Progress | arena.Training"], None]]:
    """Progress, and whatever a user's file prints, goes to standard error."""
    from arena.terminal.live import Watcher

    with (
        contextlib.redirect_stdout(sys.stderr),
        Watcher(is_part) as watcher,
        if_overdue(watcher.break_off),
    ):
        yield watcher.update


def _show(as_json: bool, data: object, draw: Callable[[Any], Any]) -> None:
    """`draw` is handed the module of pages, which JSON need not wait for."""
    if as_json:
        print(json.dumps(data, default=str))
    else:
        from arena.terminal import pages

        pages.show(draw(pages))


def _show_results(results: "arena.Results | arena.Training", as_json: bool) -> None:
    if isinstance(results, arena.Training):
        from arena.terminal import training

        if not as_json and results.game.partition(":")[0] == "gridworld":
            _show_map(results.game, results.agent, as_json)
        _show(as_json, results.to_dict(), lambda _: training.page(results))
    else:
        from arena.terminal import standings

        _show(as_json, results.to_dict(), lambda _: standings.page(results))


def _show_map(game: str, agent: str, as_json: bool, **options: Any) -> None:
    from arena.terminal import value_maps

    with contextlib.redirect_stdout(sys.stderr):
        found = arena.value_map(game, agent, **options)
    _show(
        as_json, vars(found), lambda _: value_maps.page(found, shutil.get_terminal_size().columns)
    )


def _show_listings(find: Callable[[Any], list["Listing"]], name: str | None, as_json: bool) -> None:
    with contextlib.redirect_stdout(sys.stderr):
        found = find(name)
    data = [dataclasses.asdict(listing) for listing in found]
    _show(as_json, data, lambda pages: pages.details(found[0]) if name else pages.catalogue(found))
