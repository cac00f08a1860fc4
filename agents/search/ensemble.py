"""Several threads for one move. Each grows its own tree, so a seed still gives one game."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from arena.agents.agent import Candidate, Decisions, Player, Views
from arena.games.batch import Ints
from arena.games.rng import mix


class Ensemble(Player):
    def __init__(self, members: Sequence[Player]) -> None:
        super().__init__(members[0].game, min(member.width for member in members))
        self._members, self._threads = members, ThreadPoolExecutor(len(members) - 1)

    def reset(self, slots: Ints, seeds: Ints) -> None:
        for number, member in enumerate(self._members):
            member.reset(slots, mix(seeds, number)[: len(slots)])

    def act(self, views: Views) -> Decisions:
        first, *others = self._members
        if not len(views.slots):
            return first.act(views)
        pending = [self._threads.submit(member.act, views) for member in others]
        found = [first.act(views), *(future.result() for future in pending)]
        rows = []
        for row, slot in enumerate(views.slots.tolist()):
            proofs = [one for one in found if one.proven is not None and one.proven[row]]
            if proofs and proofs[0].values is not None:
                rows.append((proofs[0].actions[row], proofs[0].values[row], True))
            else:
                best = self._best(self.candidates(slot))
                rows.append((best.action, best.value, False))
        simulations = np.sum([np.asarray(one.simulations) for one in found], axis=0)
        actions, values, proven = map(np.array, zip(*rows, strict=True))
        return Decisions(actions, values, proven, simulations)

    def candidates(self, slot: int) -> list[Candidate]:
        """What any tree has proven of a move stands."""
        merged: dict[int, Candidate] = {}
        for new in (one for member in self._members for one in member.candidates(slot)):
            old = merged.get(new.action, new._replace(visits=0))
            visits = old.visits + new.visits
            mean = (old.value * old.visits + new.value * new.visits) / visits
            value = old.value if old.proven else new.value if new.proven else mean
            merged[new.action] = Candidate(new.action, visits, value, old.proven or new.proven)
        return list(merged.values())

    def _best(self, candidates: list[Candidate]) -> Candidate:
        """The most visited open move, unless a proven one is worth as much and is no loss."""
        likeliest = max(candidates, key=lambda one: (not one.proven, one.visits, one.value))
        sure = (one for one in candidates if one.proven and one.value > self.game.return_range[0])
        return max([*sure, likeliest], key=lambda one: one.value)

    def close(self) -> None:
        self._threads.shutdown(wait=False)
