"""The snapshots of a run: their records, which are kept, and which is best."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from arena.leagues.ratings.results import Standing


@dataclass(frozen=True)
class Snapshot:
    number: int
    learner: str
    role: str
    steps: int
    """Of the league, when it was taken; likewise `seconds`."""
    seconds: float
    parent: int | None
    """The snapshot that it was trained on from, unless its learner had just started."""
    rivals: list[str]
    """Whom it was to meet on joining."""
    opponents: dict[str, float]
    """Their shares of its training games since its parent."""
    figures: dict[str, float]
    """Its learner's losses and counts."""
    kept: bool = True
    """Whether its file is. Its games and rating always stay."""

    @property
    def name(self) -> str:
        return f"{self.learner}@{self.number}"


def newest(snapshots: Sequence[Snapshot]) -> dict[str, Snapshot]:
    """By learner."""
    return {snapshot.learner: snapshot for snapshot in snapshots}


def bests(
    snapshots: Sequence[Snapshot], standings: Mapping[str, Standing], by_return: bool
) -> dict[str, Snapshot]:
    """By learner, the best first. That is its newest, unless an older one is clearly better.

    The highest of many noisy ratings is mostly luck, and training tends to help.
    """

    def interval(snapshot: Snapshot) -> tuple[float, float, float]:
        row = standings[snapshot.name]
        if not by_return:
            return row.low, row.elo, row.high
        low, high = (row.mean_return if x is None else x for x in (row.return_low, row.return_high))
        return low, row.mean_return, high

    found = []
    for learner, last in newest(snapshots).items():
        own = (snapshot for snapshot in snapshots if snapshot.learner == learner and snapshot.kept)
        surest = max(own, key=interval)
        found.append(surest if interval(surest)[0] > interval(last)[2] else last)
    found.sort(key=lambda snapshot: (snapshot.role != "main", -interval(snapshot)[1]))
    return {snapshot.learner: snapshot for snapshot in found}


def least_missed(
    snapshots: Sequence[Snapshot], protected: Collection[int], worth: Mapping[str, float]
) -> Snapshot:
    """Of those worth least, the one closest to its neighbours, so the rest span the whole run."""
    kept = [snapshot for snapshot in snapshots if snapshot.kept]

    def loss(snapshot: Snapshot) -> tuple[float, float]:
        steps = [other.steps for other in kept if other.learner == snapshot.learner]
        place = steps.index(snapshot.steps)
        gap = steps[place + 1] - steps[place - 1] if place else math.inf
        return worth.get(snapshot.name, 0), gap

    return min((snapshot for snapshot in kept if snapshot.number not in protected), key=loss)
