"""Finding an agent's best options by play."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from arena.agents.registry import Entrant, agent_spec, find_entrant
from arena.api.results import new_file
from arena.api.tournaments import tournament
from arena.games import specs
from arena.games.errors import InputError, require
from arena.games.game import Game
from arena.games.registry import GameSource, find_game
from arena.games.rng import digest
from arena.games.specs import Option, Parameter, Spec
from arena.leagues.plan import needs_secret_seed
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
    """By spec, best first: the score against the other, or else the mean return or hypervolume.

    With more than two sides, it is the lead over the other in Elo or in fitted return.
    """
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
    seed: int | None = None,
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
    specs.resolve("the", _COUNTS, {"trials": trials, "games": games, "seed": seed or 0})
    optuna, spec = _optuna(), agent_spec(agent)
    rules = (source := find_game(game)).build()
    space, tried = _space(optuna.distributions, spec, source, rules)
    fixed = {name: text for name, text in spec.options.items() if name not in (*space, "name")}
    rival = agent_spec(against) if against else replace(spec, options=fixed)
    baseline = str(replace(rival, options=rival.options | {"name": "baseline"}))
    folder = Path(out).expanduser() if out else new_file(game).with_suffix("")

    is_secret = needs_secret_seed(rules, [tried, find_entrant(baseline, source, rules)])

    def play(entrants: list[str], count: int, file: str, stage: int) -> Results:
        run_seed = None if seed is None and is_secret else (seed or 0) + stage
        return tournament(
            game, entrants, format="gauntlet", games=count, out=folder / file, seed=run_seed,
            workers=workers, cluster=cluster, timeout=timeout, progress=progress,
        )  # fmt: skip

    def merits(candidates: list[str], count: int, file: str, stage: int) -> dict[str, float]:
        results = play([baseline, *dict.fromkeys(candidates)], count, file, stage)
        return _merits(results, rules.sides)

    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=(seed or 0) % 2**32, constant_liar=True),
    )
    scores: dict[str, float] = {}
    for done in range(0, trials, _BATCH):
        asked = [study.ask(space) for _ in range(min(_BATCH, trials - done))]
        texts = [str(replace(spec, options=fixed | _written(trial.params))) for trial in asked]
        found = merits(texts, games, "trials.db", 0)
        scores = {text: found[text] for text in (*scores, *texts)}
        for trial, text in zip(asked, texts, strict=True):
            study.tell(trial, scores[text])
    ranked = sorted(scores, key=lambda text: -scores[text])
    finals = merits(ranked[:_FINALISTS], _LONGER * games, "finals.db", 1)
    best = max(ranked[:_FINALISTS], key=finals.__getitem__)
    name = f"confirmation-{digest(best.encode()):016x}.db"
    results = play([best, baseline], 2 * _LONGER * games, name, 2)
    table = {text: scores[text] for text in ranked}
    return Tuned(best, str(rival), table, results, _is_ahead(best, results), str(folder))


def _optuna() -> Any:
    require("optuna", "tune", "tuning")
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna


def _space(
    distributions: Any, spec: Spec, source: GameSource, game: Game[Any]
) -> tuple[dict[str, Any], Entrant]:
    """Both ends of each range are tried on the game, so that a bad one is refused before play."""
    ranges, ends = {}, {}
    for name, text in spec.options.items():
        if match := re.fullmatch(r"(-?\d*\.?\d+)\s*\.\.\s*(-?\d*\.?\d+)", text):
            ranges[name] = ends[name] = match.groups()
            if float(match[1]) >= float(match[2]):
                raise InputError(f"the range of {name} must rise, not be {text}")
        elif "|" in text and name != "cmd":
            ends[name] = tuple(text.split("|"))
    if not ends:
        raise InputError(
            'give an option a range or choices, as in "mcts:c=0.3..2,reuse=true|false"'
        )
    fractional = {name for name, texts in ranges.items() if "." in "".join(texts)}
    for i in range(max(map(len, ends.values()))):
        chosen = {name: texts[i % len(texts)] for name, texts in ends.items()}
        tried = find_entrant(str(replace(spec, options=spec.options | chosen)), source, game)
        typed = Spec.parse(tried.identity).options  # There a float's 1 reads 1.0.
        fractional |= {name for name in ranges if "." in typed.get(name, "")}
    space = {name: distributions.CategoricalDistribution(texts) for name, texts in ends.items()}
    for name, texts in ranges.items():
        low, high = map(float if name in fractional else int, texts)
        span = (
            distributions.FloatDistribution if name in fractional else distributions.IntDistribution
        )
        space[name] = span(low, high, log=0 < _LOGARITHMIC * low <= high)
    return space, tried


def _written(values: dict[str, Any]) -> dict[str, str]:
    """Three digits are as many as play can tell apart."""
    return {
        k: f"{float(f'{v:.3g}'):.10g}" if isinstance(v, float) else str(v)
        for k, v in values.items()
    }


def _merits(results: Results, sides: int) -> dict[str, float]:
    """With more than two sides, trials meet each other too, so it takes the joint fit to tell."""
    rows = {row.name: row for row in results.standings}
    if results.order == "hypervolume":
        return {name: row.hypervolume or 0 for name, row in rows.items()}
    if sides > 2:
        worth = {name: getattr(row, results.order) for name, row in rows.items()}
        return {name: value - worth["baseline"] for name, value in worth.items()}
    if results.order == "elo":
        return {name: row.points / row.games for name, row in rows.items()}
    return {name: row.observed_return for name, row in rows.items()}


def _is_ahead(best: str, results: Results) -> bool:
    ours, theirs = sorted(results.standings, key=lambda row: row.name != best)
    if results.order == "hypervolume":
        return (ours.hypervolume or 0) > (theirs.hypervolume or 0)
    return bool(results.match and results.match.elo > results.match.error)
