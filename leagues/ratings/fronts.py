"""With several objectives, an entrant is judged by the front of all its games' returns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.leagues.ratings.comparisons import Floats
from arena.leagues.store import Store


class Fronts(NamedTuple):
    """By entrants' numbers."""

    points: list[list[list[float]]]
    volumes: list[float]
    reference: list[float]


def vectors(store: Store) -> dict[str, Floats]:
    """By name, the vector return of each game. Empty unless the game ranks by them."""
    names, (players, returns) = [entrant.name for entrant in store.entrants()], store.vectors()
    return {names[number]: returns[players == number] for number in np.unique(players).tolist()}


def fronts(
    found: Sequence[dict[str, Floats]], names: Sequence[str], reference: list[float] | None
) -> Fronts | None:
    """A game without a reference point gets one a tenth of the range below the worst returns."""
    if not (all_returns := [returns for part in found for returns in part.values()]):
        return None
    import moocore

    seen = np.concatenate(all_returns)
    spans = np.where(np.ptp(seen, axis=0) > 0, np.ptp(seen, axis=0), 1)
    origin = reference or (seen.min(axis=0) - spans / 10).tolist()
    points, volumes = [], []
    for name in names:
        own = np.unique(np.concatenate([part.get(name, seen[:0]) for part in found]), axis=0)
        own = own[moocore.is_nondominated(own, maximise=True)] if len(own) else own
        points.append(own.tolist())
        volumes.append(moocore.hypervolume(own, origin, maximise=True) if len(own) else 0.0)
    return Fronts(points, volumes, origin)
