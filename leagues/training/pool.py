"""The snapshots of a run: their records, which are kept, and which is best."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from arena.leagues.training.merit import Merit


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
    is_closing: bool = False
    """Whether it only rates the weights at which the run ended, and goes when that is extended."""

    @property
    def name(self) -> str:
        return f"{self.learner}@{self.number}"


def newest(snapshots: Sequence[Snapshot]) -> dict[str, Snapshot]:
    """By learner."""
    return {snapshot.learner: snapshot for snapshot in snapshots}


def bests(snapshots: Sequence[Snapshot], merits: Mapping[str, Merit]) -> dict[str, Snapshot]:
    """By learner, the best first. That is its newest, unless an older one is significantly better.

    The highest of many noisy ratings is mostly luck, and training tends to help.
    """
    found = []
    for learner, last in newest(snapshots).items():
        own = [s for s in snapshots if s.learner == learner and s.kept]
        better = [s for s in own if merits[s.name].exceeds(merits[last.name])]
        found.append(max(better, key=lambda s: merits[s.name].low, default=last))
    found.sort(key=lambda snapshot: (snapshot.role != "main", -merits[snapshot.name].value))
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
