"""Reads and sums up all that a report shows."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.agents import checkpoints
from arena.api.results import located
from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.leagues import bot_files
from arena.leagues.formats.knockout import bracket
from arena.leagues.plan import own_anchors
from arena.leagues.ratings.fronts import fronts, vectors
from arena.leagues.ratings.results import Results, Run, verify_anchors
from arena.leagues.ratings.standings import rate
from arena.leagues.records import Outcomes
from arena.leagues.store import Settings, Store
from arena.leagues.training.progress import Rating

_SAMPLES = 12


@dataclass(frozen=True)
class History:
    """Of a training run."""

    run: checkpoints.RunSettings
    snapshots: list[Rating]
    anchors: dict[str, float]
    """Their returns where the margin matters, and otherwise their Elo."""


@dataclass(frozen=True)
class Facts:
    path: Path
    settings: Settings
    results: Results
    incidents: Counter[tuple[str | None, str]]
    seconds: dict[str, float]
    """By entrant: thinking time in a game, for each seat that it took."""
    lengths: Ints
    """How many games had each number of plies."""
    seat_returns: NDArray[np.float64]
    samples: list[int]
    """The ids of games worth showing."""
    history: History | None

    @property
    def has_secret_seed(self) -> bool:
        """Files of version 1 and of training do not say, but any seed other than 0 may be one."""
        settings = self.settings
        return settings.secret_seed is not None or bool(
            settings.seed and not settings.deterministic
        )


def gather(file: Path, anchors: Mapping[str, float]) -> Facts:
    history = _history(file) if checkpoints.is_run(file) else None
    with Store(path := located(file)) as store:
        settings, (ids, outcomes) = store.settings(), store.outcomes()
        seconds, plies = store.costs(ids)
        names, incidents = [entrant.name for entrant in store.entrants()], store.incidents()
        found, notices = (
            fronts([vectors(store)], names, settings.reference),
            bot_files.notices(store),
        )
    if not len(ids):
        raise InputError(f"{path} holds no finished game")
    verify_anchors(anchors, names)
    run = replace(Run.of(settings, names, incidents), fronts=found, notices=notices)
    results = rate(run, outcomes, anchors or own_anchors(settings), with_equilibria=True)
    results = replace(results, bracket=bracket(settings, run, outcomes))
    if history and settings.scored:
        history = _with_returns(history, results)
    who = outcomes.players.ravel()
    seated = np.bincount(who, None, len(names)).clip(1)
    spent = np.bincount(who, seconds.ravel(), len(names)) / seated
    times, returns = dict(zip(names, spent.tolist(), strict=True)), outcomes.returns.mean(axis=0)
    samples = ids[_sample_rows(outcomes, names, results)].tolist()
    return Facts(
        path, settings, results, incidents, times, np.bincount(plies), returns, samples, history
    )


def _history(folder: Path) -> History:
    run, path = checkpoints.read_settings(folder), folder / checkpoints.RATINGS
    if not run.every:
        raise InputError(f"{folder} took no snapshots, so it has no games to report")
    try:
        ratings = json.loads(path.read_bytes())
        return History(run, [Rating(**row) for row in ratings["snapshots"]], ratings["anchors"])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"cannot read {path}; `arena resume {folder}` writes it anew") from None


def _with_returns(history: History, results: Results) -> History:
    """From the games themselves, as a run of version 1 has not stored the fitted ones."""
    rows, snapshots = {row.name: row for row in results.standings}, []
    for rating in history.snapshots:
        if row := rows.get(f"{rating.learner}@{rating.snapshot}"):
            interval: Any = {"return_low": row.return_low, "return_high": row.return_high}
            snapshots.append(replace(rating, mean_return=row.mean_return, **interval))
    return History(history.run, snapshots, {n: rows[n].mean_return for n in history.anchors})


def _sample_rows(outcomes: Outcomes, names: list[str], results: Results) -> Ints:
    """A game from each of the strongest pairings, then more of those; and a forfeit if any."""
    ranks = {row.name: rank for rank, row in enumerate(results.standings)}
    weakness = np.array([ranks[name] for name in names])[outcomes.players].sum(axis=1)
    firsts = np.unique(outcomes.pairing, return_index=True)[1]
    firsts = firsts[weakness[firsts].argsort(kind="stable")]
    spread = np.linspace(0, len(weakness) - 1, _SAMPLES).astype(np.int64)
    forfeit = np.flatnonzero(outcomes.forfeits.any(axis=1))[:1]
    rows = dict.fromkeys([*firsts[: _SAMPLES - 2], *forfeit, *spread])
    return np.array(list(rows)[:_SAMPLES])
