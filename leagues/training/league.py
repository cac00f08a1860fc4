"""The league manager: trains its learners, freezes and rates snapshots, and picks opponents.

A snapshot is first entered in the checkpoint, and only then written and rated. After a kill in
between, `settle` does the rest from the same weights, so no snapshot ever changes. A run
that ends between two snapshots takes a closing one. That decides nothing in training, and is taken
back if the run is extended, which then equals an unbroken one.
"""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from arena.agents import checkpoints, trained
from arena.agents.checkpoints import CHECKPOINT, FAILED, RATINGS, RESULTS
from arena.agents.learner import Arrays, Opponent, is_finished, is_solver
from arena.agents.member import as_opponent, is_blamed
from arena.agents.mixture import parts_of
from arena.agents.registry import Entrant, trained_entrant
from arena.games.errors import InputError, RunError
from arena.games.rng import mix
from arena.leagues.training import matchmaking, mixing, pool
from arena.leagues.training.charter import Charter
from arena.leagues.training.ladder import Bout, Ladder
from arena.leagues.training.matchmaking import FIXED, STRATEGIES, Field, Floats
from arena.leagues.training.merit import Merit, measure
from arena.leagues.training.pool import Snapshot
from arena.leagues.training.progress import Rating
from arena.leagues.training.trainee import Trainee, period

_LEAST_GAMES = 8


class League:
    def __init__(self, folder: Path, charter: Charter) -> None:
        self.folder, self.run, self.trainees = folder, charter.run, charter.trainees
        self.steps, self.seconds, self.rating_seconds = 0, 0.0, 0.0
        self.snapshots: list[Snapshot] = []
        self.is_settled = True
        self.best: dict[str, int | str] = {}
        """Each learner's `snapshot` option, the folder's default first."""
        self._game, self._strategy = charter.game, STRATEGIES[self.run.league]
        self._members = [entrant.name for entrant in charter.members]
        self._fixed = {entrant.name: entrant for entrant in [*charter.anchors, *charter.members]}
        self._loaded: dict[str, Entrant] = {}
        self._opponents = {e.name: as_opponent(e.name, e.agent) for e in charter.members}
        self._restore()
        self._mixes = bool(self._strategy.mixture) and mixing.may_mix(self._game)
        self._exploitability = mixing.exact_measure(self._game) if self._mixes else None
        if self.run.every:
            zero = charter.anchors[-1].name
            self._ladder = Ladder(folder / RESULTS, charter.source, self._game, self.run, zero)

    def warm_up(self) -> None:
        """Compile, and rate an anchor or member that has been mended."""
        if self.run.every:
            failed = self.folder / FAILED
            self._ladder.warm_up(list(self._fixed.values()), may_change=failed.exists())
            failed.unlink(missing_ok=True)
        if self.is_settled:
            if self.snapshots:
                if self._unrated():
                    self._rate()
                self._publish()
            self.train(0)

    @contextlib.contextmanager
    def noting_failures(self) -> Iterator[None]:
        """Anchors and members may be changed only after one has stopped the run."""
        try:
            yield
        except InputError as error:
            for name in [name for name in self._fixed if is_blamed(name, str(error))]:
                (self.folder / FAILED).write_text(name, "utf-8")
            raise

    @property
    def due(self) -> int | None:
        """The steps at which the next snapshots are taken."""
        if not self.run.every or not self.snapshots:
            return 0 if self.run.every else None
        last = max(snapshot.steps for snapshot in self.snapshots if not snapshot.is_closing)
        return last + max(self.run.every, last // self._strategy.spacing)

    @property
    def is_rated(self) -> bool:
        """Whether the present weights have their snapshots, if the run takes any."""
        return not self.snapshots or self.snapshots[-1].steps == self.steps

    @property
    def is_solved(self) -> bool:
        return not self.run.every and is_finished(self.trainees[0].learner)

    def train(self, steps: int) -> None:
        """The league counts its first learner's steps, and the others keep pace."""
        goal, unit = self.steps + steps, period(self.trainees[0].learner.pace)
        for trainee in self.trainees:
            learner = trainee.learner
            opponents = [
                Opponent(agent, share * part)  # A mixture would draw anew at each move.
                for name, share in trainee.shares.items()
                for agent, part in parts_of(self._opponents.get(name) or self._find(name).agent)
            ]
            own_goal = (goal - trainee.born) * period(learner.pace) // unit
            learner.train(max(0, own_goal - learner.steps), opponents)
        self.steps = int(self.trainees[0].learner.steps) if self.is_solved else goal

    def close(self) -> None:
        if self.run.every:
            self._ladder.close()
        with contextlib.suppress(RunError):  # Its workers may be what has failed.
            for trainee in self.trainees:
                trainee.learner.train(0, [])  # It dismisses its opponents, which may be processes.

    def freeze(self) -> None:
        """Enter a snapshot of each learner. Save, and then `settle`."""
        previous, is_closing = pool.newest(self.snapshots), self.steps != self.due
        for trainee in self.trainees:
            last = previous.get(trainee.name)
            parent = last.number if last and (last.steps > trainee.born or not last.steps) else None
            facts = trainee.name, trainee.role, self.steps, round(self.seconds, 3), parent
            record = self._rivals(last), trainee.shares, trainee.figures()
            self.snapshots.append(Snapshot(len(self.snapshots), *facts, *record, True, is_closing))
        self.is_settled = False

    def settle(self) -> None:
        """Write and rate the newest snapshots; then thin the pool and choose opponents."""
        newcomers = self.snapshots[-len(self.trainees) :]
        for trainee, snapshot in zip(self.trainees, newcomers, strict=True):
            if not (path := checkpoints.snapshot_path(self.folder, snapshot.number)).exists():
                agent, weights = trainee.frozen()
                checkpoints.write_arrays(path, self.run, {"agent": agent}, weights)
        self._rate()
        if not newcomers[0].is_closing:
            self._thin()
            for trainee, snapshot in zip(self.trainees, newcomers, strict=True):
                self._match(trainee, snapshot)
        self._publish()
        wanted = {name for trainee in self.trainees for name in trainee.shares}
        self._loaded = {name: self._loaded[name] for name in wanted & self._loaded.keys()}
        self.is_settled = True

    def conclude(self) -> None:
        """Choose the folder's agent with a measure that is too slow for each snapshot."""
        if self._exploitability:
            self._publish(is_final=True)

    def reopen(self) -> None:
        """Take back the closing snapshots, if any. Their files go first, as `_restore` expects."""
        if closing := [snapshot for snapshot in self.snapshots if snapshot.is_closing]:
            del self.snapshots[-len(closing) :]
            self._publish()
            for snapshot in reversed(closing):
                checkpoints.snapshot_path(self.folder, snapshot.number).unlink(missing_ok=True)
                self._loaded.pop(snapshot.name, None)
            self._ladder.withdraw([snapshot.name for snapshot in closing])

    def ratings(self) -> list[Rating]:
        standings = self._ladder.standings if self.run.every else {}
        return [Rating.of(s, standings[s.name]) for s in self.snapshots if s.name in standings]

    def anchor_ratings(self, measure: str = "elo") -> dict[str, float]:
        standings = self._ladder.standings if self.run.every else {}
        return {n: getattr(standings[n], measure) for n in self._fixed if n in standings}

    def save(self) -> None:
        packed = [trainee.pack(number) for number, trainee in enumerate(self.trainees)]
        arrays: Arrays = {name: array for _, some in packed for name, array in some.items()}
        notes = {
            "steps": self.steps,
            "seconds": [self.seconds, self.rating_seconds],
            "settled": self.is_settled,
            "trainees": [notes for notes, _ in packed],
            "snapshots": list(map(asdict, self.snapshots)),
        }
        checkpoints.write_arrays(self.folder / CHECKPOINT, self.run, notes, arrays)
        for snapshot in self.snapshots:  # Only now can no resumed run need them.
            if not snapshot.kept:
                checkpoints.snapshot_path(self.folder, snapshot.number).unlink(missing_ok=True)

    def _restore(self) -> None:
        path = self.folder / CHECKPOINT
        notes = checkpoints.read_arrays(path, self.run, None)[0] if path.exists() else {}
        self.snapshots = [Snapshot(**fields) for fields in notes.get("snapshots", ())]
        if max(checkpoints.snapshot_numbers(self.folder), default=-1) >= len(self.snapshots):
            raise InputError(f"{path} is missing or older than the snapshots beside it")
        if self.snapshots and notes["settled"] and not (self.folder / RESULTS).exists():
            raise InputError(f"{self.folder / RESULTS} is missing, and the league needs its games")
        if notes:
            self.steps, self.is_settled = notes["steps"], notes["settled"]
            if self.snapshots and (last := self.snapshots[-1]).is_closing:
                self.is_settled &= checkpoints.snapshot_path(self.folder, last.number).exists()
            self.seconds, self.rating_seconds = notes["seconds"]
            for number, trainee in enumerate(self.trainees):
                state = checkpoints.read_arrays(path, self.run, f"learner{number}.")[1]
                trainee.restore(notes["trainees"][number], state)

    def _find(self, name: str) -> Entrant:
        if name not in self._fixed and name not in self._loaded:
            snapshot = next(snapshot for snapshot in self.snapshots if snapshot.name == name)
            learner = next(t.learner for t in self.trainees if t.name == snapshot.learner)
            options = {"snapshot": str(snapshot.number), **learner.pace.options}
            self._loaded[name] = trained_entrant(self.folder, self.run, options, name)
        return self._fixed.get(name) or self._loaded[name]

    def _rivals(self, last: Snapshot | None) -> list[str]:
        """Those from whom games tell most: its peers, and the anchors nearest in strength."""
        kept, merits = [s for s in self.snapshots if s.kept], self._merits()
        fixed = list(self._fixed)
        if last:
            fixed.sort(key=lambda name: abs(merits[name].value - merits[last.name].value))
        if self._strategy.thorough:
            return list(dict.fromkeys([*(s.name for s in kept), *self._members, *fixed[:2]]))
        past = [s for s in kept if last and s.learner == last.learner]
        peers = [s for s in kept if s.steps == self.steps] + past[-1:] + past[-4:-3]
        return [*(snapshot.name for snapshot in peers), *fixed[:2]]

    def _merits(self) -> dict[str, Merit]:
        standings = self._ladder.standings.items()
        return {name: Merit.of(row, self._game.scored) for name, row in standings}

    def _unrated(self) -> list[str]:
        return [name for name in self._fixed if name not in self._ladder.standings]

    def _rate(self) -> None:
        self._ladder.play(self._bouts(self.snapshots[-len(self.trainees) :]), self._find)

    def _bouts(self, newcomers: Sequence[Snapshot]) -> list[Bout]:
        games, seed, unrated = self.run.rating_games, self.run.seed, self._unrated()
        fixed = list(self._fixed) if unrated else []
        if self._game.sides == 1:  # All play the same seeds, which training never does.
            return [Bout([name], games, seed) for name in (*fixed, *(s.name for s in newcomers))]
        # Members meet each other, and the anchors, so that the table has no gaps.
        bouts = [
            Bout(pair, max(_LEAST_GAMES, games // 4), seed)
            for pair in itertools.combinations(fixed, 2)
        ]
        for snapshot in newcomers:
            each = max(_LEAST_GAMES, games // len(snapshot.rivals))
            fresh = int(mix(seed, snapshot.number)[0])
            bouts += [Bout([snapshot.name, rival], each, fresh) for rival in snapshot.rivals]
        return bouts

    def _field(self) -> tuple[list[str], Field]:
        kept, latest = [s for s in self.snapshots if s.kept], pool.newest(self.snapshots).values()
        names = [snapshot.name for snapshot in kept] + self._members
        roles = [snapshot.role for snapshot in kept] + [FIXED] * len(self._members)
        newest = np.isin(names, [snapshot.name for snapshot in latest])
        return names, Field(np.array(roles), newest, *self._ladder.tables(names)[:2])

    def _match(self, trainee: Trainee, snapshot: Snapshot) -> None:
        names, field = self._field()
        own = names.index(snapshot.name)
        draws = np.random.default_rng([self.run.seed, snapshot.number]).random(2)
        shares = self._strategy.shares(field, own, trainee.role) * (self._game.sides > 1)
        shares = matchmaking.thinned(shares, self._strategy.at_once, draws[0])
        trainee.shares = {
            n: share for n, share in zip(names, shares.tolist(), strict=True) if share
        }
        age = sum(s.learner == trainee.name and s.steps > trainee.born for s in self.snapshots)
        if age and matchmaking.starts_again(field, own, trainee.role, age, draws[1]):
            trainee.learner.train(0, [])
            trainee.start(self.steps)

    def _bests(self) -> dict[str, Snapshot]:
        return pool.bests(self.snapshots, self._merits())

    def _thin(self) -> None:
        protected = {
            s.number for s in (*self._bests().values(), *pool.newest(self.snapshots).values())
        }
        while sum(snapshot.kept for snapshot in self.snapshots) > self.run.pool:
            names, field = self._field()
            needed = matchmaking.nash(field.payoffs).tolist() if self._strategy.thorough else ()
            dropped = pool.least_missed(
                self.snapshots, protected, dict(zip(names, needed, strict=False))
            )
            self.snapshots[dropped.number] = replace(dropped, kept=False)

    def _result(self, trainee: Trainee, best: Snapshot, is_final: bool) -> int | str:
        """The `snapshot` option for the learner's best agent."""
        own = [s for s in self.snapshots if s.kept and s.learner == trainee.name]
        shares = np.eye(len(own))[own.index(best)]
        if self._mixes and not is_solver(trainee.recipe) and self._ladder.is_constant_sum:
            shares = self._safest(own, own.index(best), is_final)
        if shares[-1] == 1 and (trainee.born < own[-1].steps or not trainee.born):
            return "latest"
        if shares.max() == 1:
            return own[int(shares.argmax())].number
        return trained.mixture_text({s.number: share for s, share in zip(own, shares, strict=True)})

    def _safest(self, own: Sequence[Snapshot], best: int, is_final: bool) -> Floats:
        """A snapshot answers those before it, and may be easily answered, unlike a mixture."""
        assert self._strategy.mixture
        tables, alone = self._ladder.tables([s.name for s in own]), np.eye(len(own))
        mixed = self._strategy.mixture(tables.payoffs)
        if is_final and self._exploitability:
            candidates = [*alone[list(dict.fromkeys([len(own) - 1, best]))], mixed]
            exact = mixing.least_exploitable(
                candidates, lambda place: self._find(own[place].name).agent, self._exploitability
            )
            if exact is not None:
                return exact
        return mixed if mixing.is_safer(mixed, best, tables) else alone[best]

    def _publish(self, is_final: bool = False) -> None:
        trainees = {trainee.name: trainee for trainee in self.trainees}
        self.best = {n: self._result(trainees[n], s, is_final) for n, s in self._bests().items()}
        content = {
            "best": self.best,
            "measure": measure(self._game.scored),
            "anchors": self.anchor_ratings(),
            "anchor_returns": self.anchor_ratings("mean_return"),
            "snapshots": list(map(asdict, self.ratings())),
        }
        checkpoints.write_json(self.folder / RATINGS, content)
