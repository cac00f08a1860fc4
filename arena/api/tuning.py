"""Finding an agent's best options by play."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from arena.agents.registry import AGENTS, find_entrant
from arena.api.results import new_file
from arena.api.tournaments import tournament
from arena.games import specs
from arena.games.errors import InputError, require
from arena.games.registry import find_game
from arena.games.specs import Option, Parameter, Spec
from arena.leagues.ratings.results import Results
from arena.leagues.tournament import Progress

_BATCH, _FINALISTS = 8, 4
_LONGER = 4
"""Finalists play this many times the games of a trial, and the winner twice that, afresh."""
_LOGARITHMIC = 20
_COUNTS = [
    Parameter("trials", int, None, Option("", 1, 900)),
    Parameter("games", int, None, Option("", 2, 100_000)),
    Parameter("seed", int, None, Option("", 0, 2**63 - 3)),
]


@dataclass(frozen=True)
class Tuned:
    best: str
    """The winner's spec."""
    against: str
    trials: dict[str, float]
    """By spec, best first: the score against the other, or else the mean return or hypervolume."""
    confirmation: Results
    """Of the winner against the other, on games that had no part in choosing it."""
    confirmed: bool
    """Whether those put it ahead, at 95%."""
    out: str

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"confirmation": self.confirmation.to_dict()}


def tune(
    game: str,
    agent: str,
    *,
    against: str | None = None,
    trials: int = 40,
    games: int = 40,
    seed: int = 0,
    workers: int | None = None,
    cluster: str | None = None,
    timeout: float | None = None,
    out: str | PathLike[str] | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Tuned:
    """Search the options given as `low..high` or `this|that`, and confirm the winner.

    Each trial plays `games` against `against`, by default the agent without those options. Games
    are stored in the folder `out`, and a second call plays only those that are missing.
    """
    specs.resolve("the", _COUNTS, {"trials": trials, "games": games, "seed": seed})
    optuna, spec = _optuna(), Spec.parse(agent)
    space = _space(optuna.distributions, spec, game)
    fixed = {name: text for name, text in spec.options.items() if name not in (*space, "name")}
    rival = Spec.parse(against) if against else replace(spec, options=fixed)
    baseline = str(replace(rival, options=rival.options | {"name": "baseline"}))
    folder = Path(out).expanduser() if out else new_file(game).with_suffix("")

    def play(entrants: list[str], count: int, file: str, run_seed: int) -> Results:
        return tournament(
            game, entrants, format="gauntlet", games=count, out=folder / file, seed=run_seed,
            workers=workers, cluster=cluster, timeout=timeout, progress=progress,
        )  # fmt: skip

    def merits(candidates: list[str], count: int, file: str, run_seed: int) -> dict[str, float]:
        results = play([baseline, *dict.fromkeys(candidates)], count, file, run_seed)
        rows = {row.name: row for row in results.standings if row.name in candidates}
        if results.order == "elo":
            return {name: row.points / row.games for name, row in rows.items()}
        return {name: getattr(row, results.order) for name, row in rows.items()}

    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=seed % 2**32, constant_liar=True),
    )
    scores: dict[str, float] = {}
    for done in range(0, trials, _BATCH):
        asked = [study.ask(space) for _ in range(min(_BATCH, trials - done))]
        texts = [str(replace(spec, options=fixed | _written(trial.params))) for trial in asked]
        scores |= merits(texts, games, "trials.db", seed)
        for trial, text in zip(asked, texts, strict=True):
            study.tell(trial, scores[text])
    ranked = sorted(scores, key=lambda text: -scores[text])
    finals = merits(ranked[:_FINALISTS], _LONGER * games, "finals.db", seed + 1)
    best = max(ranked[:_FINALISTS], key=finals.__getitem__)
    name = f"confirmation-{ranked.index(best) + 1}-of-{trials}.db"
    results = play([best, baseline], 2 * _LONGER * games, name, seed + 2)
    table = {text: scores[text] for text in ranked}
    return Tuned(best, str(rival), table, results, _is_ahead(best, results), str(folder))


def _optuna() -> Any:
    require("optuna", "tune", "tuning")
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna


def _space(distributions: Any, spec: Spec, game: str) -> dict[str, Any]:
    """Both ends of each range are tried on the game, so that a bad one is refused before play."""
    own = specs.parameters(AGENTS[spec.name]) if spec.name in AGENTS and not spec.file else []
    fractional = {parameter.name for parameter in own if "float" in str(parameter.kind)}
    space, ends = {}, {}
    for name, text in spec.options.items():
        if match := re.fullmatch(r"(-?\d*\.?\d+)\s*\.\.\s*(-?\d*\.?\d+)", text):
            ends[name] = match.groups()
            kind = float if name in fractional or "." in "".join(ends[name]) else int
            if (low := kind(match[1])) >= (high := kind(match[2])):
                raise InputError(f"the range of {name} must rise, not be {text}")
            span = distributions.IntDistribution if kind is int else distributions.FloatDistribution
            space[name] = span(low, high, log=0 < _LOGARITHMIC * low <= high)
        elif "|" in text and name != "cmd":
            ends[name] = tuple(text.split("|"))
            space[name] = distributions.CategoricalDistribution(ends[name])
    if not space:
        raise InputError(
            'give an option a range or choices, as in "mcts:c=0.3..2,reuse=true|false"'
        )
    rules = (source := find_game(game)).build()
    for i in range(max(map(len, ends.values()))):
        chosen = {name: texts[i % len(texts)] for name, texts in ends.items()}
        find_entrant(str(replace(spec, options=spec.options | chosen)), source, rules)
    return space


def _written(values: dict[str, Any]) -> dict[str, str]:
    """Three digits are as many as play can tell apart."""
    return {
        k: f"{float(f'{v:.3g}'):.10g}" if isinstance(v, float) else str(v)
        for k, v in values.items()
    }


def _is_ahead(best: str, results: Results) -> bool:
    ours, theirs = sorted(results.standings, key=lambda row: row.name != best)
    if results.order == "elo":
        return bool(results.match and results.match.elo > results.match.error)
    if results.order == "hypervolume":
        return (ours.hypervolume or 0) > (theirs.hypervolume or 0)
    margins = (
        0 if row.return_high is None else row.return_high - row.mean_return
        for row in (ours, theirs)
    )
    return ours.mean_return - theirs.mean_return > math.hypot(*margins)
