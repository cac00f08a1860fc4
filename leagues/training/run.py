"""Runs a league into a folder until its steps or minutes are spent, saving as it goes."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from arena.agents import checkpoints
from arena.agents.budget import slices
from arena.agents.registry import folder_spec
from arena.games.errors import InputError
from arena.games.game import Game
from arena.leagues.lock import locked
from arena.leagues.training.charter import TrainingRequest, draw_up, stored
from arena.leagues.training.events import Events
from arena.leagues.training.league import League
from arena.leagues.training.progress import Training

_SAVE_SECONDS = 30


def run_training(
    game: str,
    learners: Sequence[str],
    out: Path,
    request: TrainingRequest,
    watch: Callable[[Training], None],
) -> Training:
    old = stored(out)
    charter = draw_up(game, learners, request, out, old)
    blamed = charter.source.blamed(charter.has_users_learner)
    with locked(out), blamed, contextlib.ExitStack() as stack:
        if stored(out) != old:
            raise InputError(f"another run has just written to {out}")
        league = stack.enter_context(contextlib.closing(League(out, charter)))
        stack.enter_context(league.noting_failures())
        league.warm_up()  # Before the clock starts.
        checkpoints.write_settings(out, charter.run)
        sitting = _Sitting(league, game, charter.game)
        events = None
        if charter.run.every:
            events = Events(out / checkpoints.EVENTS, sitting.training())
            stack.callback(events.close)

        def tell() -> None:
            training = sitting.training()
            if events:
                events.add(training)
            watch(training)

        sitting.run(tell)
        return sitting.training(final=True)


class _Sitting:
    """One start of a run. It alone reads the clock, which decides only when to save and stop."""

    def __init__(self, league: League, spec: str, game: Game[Any]) -> None:
        self._league, self._spec, self._game = league, spec, game
        run, usual = league.run, league.trainees[0].learner.pace.usual
        self._goal = run.steps or (None if run.minutes else usual)
        self._limit = 60 * run.minutes if run.minutes else None
        self._start = time.perf_counter() - league.seconds
        self._next_save = league.seconds + _SAVE_SECONDS

    def run(self, tell: Callable[[], None]) -> None:
        league, is_saved = self._league, True
        while True:
            is_over = self._done() >= 1
            if league.is_settled and (
                league.steps == league.due or (is_over and not league.is_rated)
            ):
                with _deferred_interrupt():
                    league.freeze()
                    self._save()
            if not league.is_settled:  # Ctrl-C may break in here, as the checkpoint is fresh.
                self._rate(league.settle)
                tell()
            elif is_over:
                break
            else:
                self._train(tell)
            is_saved = False
        if is_saved:
            league.conclude()
        else:
            self._rate(league.conclude)
            with _deferred_interrupt():
                self._save()

    def training(self, final: bool = False) -> Training:
        league, figures = self._league, dict[str, object]()
        for trainee in league.trainees:
            own = trainee.figures(final)
            prefix = f"{trainee.name}/" * (len(league.trainees) > 1)
            figures |= {prefix + name: value for name, value in own.items()}
        basics = league.steps, league.seconds, folder_spec(league.folder), self._spec, figures
        ratings = league.rating_seconds, league.ratings(), league.anchor_ratings()
        returns = self._game.sides == 1, self._game.scored, league.anchor_ratings("mean_return")
        return Training(*basics, min(1.0, self._done()), *ratings, *returns, league.best)

    def _rate(self, work: Callable[[], None]) -> None:
        before = time.perf_counter()
        work()
        self._league.rating_seconds += time.perf_counter() - before
        self._tick()

    def _train(self, tell: Callable[[], None]) -> None:
        """Until the next snapshot or the end."""
        league = self._league
        stops = [steps - league.steps for steps in (self._goal, league.due) if steps]
        left = self._limit - league.seconds if self._limit else None
        with _deferred_interrupt() as interrupted:
            league.reopen()
            for amount in slices(min(stops, default=None), left, first=1):
                league.train(amount)
                self._tick()
                tell()
                if interrupted.is_set() or league.is_solved:
                    break
                if league.seconds > self._next_save:
                    self._save()
            self._tick()
            if interrupted.is_set():
                self._save()

    def _save(self) -> None:
        before = self._tick()
        self._league.save()
        now = self._tick()
        self._next_save = now + max(_SAVE_SECONDS, 20 * (now - before))

    def _tick(self) -> float:
        self._league.seconds = time.perf_counter() - self._start
        return self._league.seconds

    def _done(self) -> float:
        if self._league.is_solved:
            return 1.0
        by_steps = self._league.steps / self._goal if self._goal else 0.0
        return max(by_steps, self._league.seconds / self._limit if self._limit else 0.0)


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Holds Ctrl-C back until the block ends, so that no half-done step is saved.

    Pressed again a second later, it breaks in, as the step may never end.
    """
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return
    presses: list[float] = []

    def hear(*_: object) -> None:
        interrupted.set()
        presses.append(time.monotonic())
        if presses[-1] > presses[0] + 1:
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGINT, hear)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupted.is_set():
        raise KeyboardInterrupt
