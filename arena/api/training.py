"""Training learners."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

from arena.api.config import merged
from arena.games.cluster import connected
from arena.games.errors import InputError
from arena.leagues.training.charter import TrainingRequest
from arena.leagues.training.progress import Training
from arena.leagues.training.run import run_training

_SHAPES = {
    "game": str,
    "out": str,
    "learners": list,
    "members": list,
    "anchors": list,
    "cluster": str,
}


def train(
    game: str | None = None,
    learners: str | Sequence[str] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    league: str | None = None,
    device: str | None = None,
    members: Sequence[str] | None = None,
    anchors: Sequence[str] | None = None,
    every: int | None = None,
    rating_games: int | None = None,
    pool: int | None = None,
    cluster: str | None = None,
    config: str | PathLike[str] | None = None,
    progress: Callable[[Training], None] | None = None,
) -> Training:
    """Train into the folder `out` until its total `steps` or `minutes`, whichever comes first.

    `members` are agents that train nothing but may be drawn as opponents; `anchors` are only rated
    against. An argument left at None is taken from the TOML file `config`, else from what `out`
    already holds, else from the defaults.
    """
    given = {
        "game": game, "learners": learners, "out": out, "steps": steps, "minutes": minutes,
        "seed": seed, "league": league, "device": device, "members": members, "anchors": anchors,
        "every": every, "rating_games": rating_games, "pool": pool, "cluster": cluster,
    }  # fmt: skip
    settings = merged(config, given, _SHAPES)
    game, learners, out = (settings.pop(name, None) for name in ("game", "learners", "out"))
    if game is None or not learners:
        raise InputError("name a game and a learner, or a --config file that does")
    if out is None:
        raise InputError("name the run's folder with --out")
    specs = [learners] if isinstance(learners, str) else list(learners)
    cluster = settings.pop("cluster", None)
    request = TrainingRequest.checked(**settings)
    with connected(cluster):
        return run_training(
            game, specs, Path(out).expanduser(), request, progress or (lambda _: None)
        )
