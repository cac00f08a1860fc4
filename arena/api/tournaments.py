"""Running tournaments."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from arena.agents import checkpoints
from arena.api.config import merged
from arena.api.results import new_file
from arena.games.cluster import connected
from arena.games.errors import InputError
from arena.leagues.plan import Planner, verify_tournament
from arena.leagues.ratings.results import Results
from arena.leagues.request import Request
from arena.leagues.store import Store, verify_name
from arena.leagues.tournament import Progress, run_tournament
from arena.leagues.training.progress import Training

_SHAPES = {"game": str, "out": str, "agents": list, "anchors": dict, "cluster": str}
_ASKED = "games timeout format stages precision tc margin resign draw sprt sprt_model anchors"
"""A file without games holds no settings that a new run would keep, so `resume` repeats these."""


def tournament(
    game: str | None = None,
    agents: Sequence[str] | None = None,
    *,
    games: int | None = None,
    out: str | PathLike[str] | None = None,
    seed: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    timeout: float | None = None,
    format: Literal["round-robin", "gauntlet", "swiss", "knockout", "adaptive"] | str | None = None,
    stages: int | None = None,
    precision: float | None = None,
    openings: int | Literal["none"] | str | PathLike[str] | None = None,
    tc: str | None = None,
    margin: float | None = None,
    resign: str | Sequence[int] | None = None,
    draw: str | Sequence[int] | None = None,
    sprt: str | Sequence[float] | None = None,
    sprt_model: Literal["normalized", "logistic", "bayesian"] | str | None = None,
    anchors: Mapping[str, float] | None = None,
    config: str | PathLike[str] | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Results:
    """Play `games` for each pairing of `agents`, store them in `out`, and rate the entrants.

    An argument left at None is taken from the TOML file `config`, else from what `out` already
    holds, else from the defaults. Games that `out` holds are not played again.
    """
    given = {
        "game": game, "agents": agents, "games": games, "out": out, "seed": seed,
        "workers": workers, "timeout": timeout, "format": format, "openings": openings,
        "stages": stages, "precision": precision, "tc": tc, "margin": margin, "resign": resign,
        "draw": draw, "sprt": sprt, "sprt_model": sprt_model, "anchors": anchors and dict(anchors),
        "cluster": cluster,
    }  # fmt: skip
    settings = merged(config, given, _SHAPES)
    game, agents = settings.pop("game", None), settings.pop("agents", ())
    out, cluster = settings.pop("out", None), settings.pop("cluster", None)
    if game is None:
        raise InputError("name a game and its entrants, or a --config file that does")
    if isinstance(agents, str):
        raise InputError(f"agents must be a list of specs, such as [{agents!r}]")
    request = Request.checked(**settings)
    planner = Planner(game, list(agents or ()), request)
    path = Path(out).expanduser() if out else new_file(planner.source.identity)
    verify_name(path)
    with connected(cluster):
        return run_tournament(planner, path, request.workers, progress or _ignore)


def resume(
    file: str | PathLike[str],
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Callable[[Any], None] | None = None,
) -> Results | Training:
    """Finish the tournament or the training that was last started in a file or folder."""
    if (file := Path(file).expanduser()).is_dir():
        if workers:
            raise InputError("workers is for tournaments; a learner has lanes")
        from arena.api.training import train  # It imports SciPy, which would delay a tournament.

        run = checkpoints.read_settings(file)
        return train(run.game_spec, run.learners, out=file, cluster=cluster, progress=progress)
    with Store(Path(file)) as store:
        settings, specs = store.settings(), {e.name: e.spec for e in store.entrants()}
    verify_tournament(settings)
    agents = [specs[name] for name in settings.entrants]
    asked: dict[str, Any] = {name: getattr(settings, name) for name in _ASKED.split()}
    asked["seed"] = settings.seed if settings.seed or settings.secret_seed == 0 else None
    asked["openings"] = Path(settings.book) if settings.book else settings.openings
    return tournament(
        settings.game_spec,
        agents,
        out=file,
        workers=workers,
        cluster=cluster,
        progress=progress,
        **asked,
    )


def _ignore(progress: Progress) -> None:
    pass
