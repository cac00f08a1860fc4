"""Rates the games of several results files together. Entrants of one name are one entrant."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from arena.games.errors import InputError
from arena.games.rng import mix
from arena.leagues.plan import verify_anchors
from arena.leagues.ratings.results import Results, Run
from arena.leagues.ratings.standings import rate
from arena.leagues.records import join, take
from arena.leagues.store import Store, StoredEntrant


def rate_files(paths: Sequence[Path], anchors: Mapping[str, float]) -> Results:
    if not paths:
        raise InputError("name at least one results file")
    known: dict[str, StoredEntrant] = {}
    parts, all_settings, incidents = [], [], Counter[tuple[str | None, str]]()
    for path in paths:
        with Store(path) as store:
            settings, (_, outcomes) = store.settings(), store.outcomes()
            entrants = store.entrants()
            incidents += store.incidents()
        all_settings.append(settings)
        first = all_settings[0]
        if (settings.game, settings.teams) != (first.game, first.teams):
            raise InputError(f"{path} holds games of {settings.game}, not {first.game}")
        for entrant in entrants:
            earlier = known.setdefault(entrant.name, entrant)
            if (earlier.identity, earlier.content_hash) != (entrant.identity, entrant.content_hash):
                raise InputError(f"{entrant.name} in {path} is not the entrant of that name before")
        numbers = np.array([list(known).index(entrant.name) for entrant in entrants], np.int32)
        parts.append(outcomes._replace(players=numbers[outcomes.players]))

    names, outcomes = list(known), join(parts)
    verify_anchors(anchors, names)
    keys = mix(outcomes.seed, outcomes.fingerprint, *outcomes.players.T)
    distinct = np.sort(np.unique(keys, return_index=True)[1])
    results = rate(Run.of(first, names, incidents), take(outcomes, distinct), anchors)
    if copies := len(keys) - len(distinct):
        notice = f"{copies:,} games stand in more than one file, and are counted once."
        results = replace(results, notices=[notice, *results.notices])
    return results
