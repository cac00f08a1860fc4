"""Builds worlds from nothing but what one seat has seen and done, for any game that can be copied.

A line of play is grown from the start, keeping to moves that show the seat what it saw. At a dead
end, one earlier move of chance or of another seat is changed, and the change is kept unless the
line then agrees for less long. Work is counted in moves, never in seconds, so results repeat.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from arena.games.game import CHANCE, OVER, Game
from arena.games.position import Position, legal_actions
from arena.games.rng import Rng, below, streams

BUDGET = 400_000
"""Moves tried, at most, in search of one world."""
_TRIAL_BUDGET, _TRIAL_GAMES = 20_000, 4
_PATIENCE = 200
"""Changes in a row that get no further, after which the search starts afresh."""
_UNSEEN_RUN = 200
"""Moves in a row that the seat sees nothing of, after which a line is taken to be going round."""

NO_ACTION = -1


class Moment(NamedTuple):
    view: int
    action: int = NO_ACTION
    """What the seat played on seeing it."""


class NoWorldError(RuntimeError):
    """The budget ran out."""


def memories(position: Position, seat: int) -> list[Moment]:
    """The seat's views in order. A move that does not change its view leaves no trace."""
    game, replay = position.game, Position(position.game)
    moments = [Moment(game.view_key(replay.state, seat))]
    for action, mover in zip(position.history, position.movers, strict=True):
        replay.replay(action)
        view = game.view_key(replay.state, seat)
        if mover == seat:
            moments[-1] = moments[-1]._replace(action=action)
        if mover == seat or view != moments[-1].view:
            moments.append(Moment(view))
    return moments


class _Step(NamedTuple):
    state: Any
    moment: int
    action: int
    """That led here."""
    forced: bool
    """Whether no other action would have agreed."""


class Reconstruction:
    def __init__(self, game: Game[Any], seat: int, moments: list[Moment], rng: Rng) -> None:
        self._game, self._seat, self._moments, self._rng = game, seat, moments, rng
        self.spent = 0

    def world(self, budget: int = BUDGET) -> Any:
        """A state that agrees with every moment."""
        limit, line, stale = self.spent + budget, self._fresh(), 0
        while not self._complete(line[-1]):
            if self.spent > limit:
                raise NoWorldError("no world that agrees with the seat's history was found in time")
            changed = self._fresh() if stale > _PATIENCE else self._changed(line)
            if changed[-1].moment > line[-1].moment or stale > _PATIENCE:
                line, stale = changed, 0
            else:
                line, stale = changed if changed[-1].moment == line[-1].moment else line, stale + 1
        return line[-1].state

    def _complete(self, step: _Step) -> bool:
        return step.moment == len(self._moments) - 1 and self._game.player(step.state) == self._seat

    def _fresh(self) -> list[_Step]:
        return self._grown([_Step(self._game.start(), 0, NO_ACTION, True)], [])

    def _changed(self, line: list[_Step]) -> list[_Step]:
        """The line with one move changed; half the time, one of the last few."""
        self.spent += 1
        open_ = [ply for ply, step in enumerate(line) if not step.forced]
        if not open_:
            return line
        recent = min(len(open_), 3) if below(self._rng, 2) else len(open_)
        ply = open_[-1 - below(self._rng, recent)]
        step = self._next(line[ply - 1], avoid=line[ply].action)
        if step is None:
            line[ply] = line[ply]._replace(forced=True)
            return line
        return self._grown([*line[:ply], step], line)

    def _grown(self, line: list[_Step], model: list[_Step]) -> list[_Step]:
        """Extended until it is complete or stuck, by the model's moves where they still agree."""
        while not self._complete(line[-1]) and len(line) <= self._game.max_plies:
            if len(line) > _UNSEEN_RUN and line[-_UNSEEN_RUN].moment == line[-1].moment:
                break
            former = model[len(line)] if len(line) < len(model) else None
            step = self._next(line[-1], prefer=former.action if former else NO_ACTION)
            if step is None:
                break
            line.append(step)
        return line

    def _next(self, step: _Step, prefer: int = NO_ACTION, avoid: int = NO_ACTION) -> _Step | None:
        game, moments, mover = self._game, self._moments, self._game.player(step.state)
        if mover == OVER:
            return None
        own = mover == self._seat
        actions = [moments[step.moment].action] if own else self._shuffled(step.state, prefer)
        for action in actions:
            if action in (avoid, NO_ACTION):
                continue
            self.spent += 1
            state = game.copy(step.state)
            game.apply(state, action)
            view = game.view_key(state, self._seat)
            if not own and view == moments[step.moment].view:
                return _Step(state, step.moment, action, False)
            is_due = own or moments[step.moment].action == NO_ACTION
            if is_due and step.moment + 1 < len(moments) and view == moments[step.moment + 1].view:
                return _Step(state, step.moment + 1, action, own)
        return None

    def _shuffled(self, state: Any, prefer: int) -> Iterator[int]:
        """The preferred action, then the rest in random order; chance's by their probability."""
        actions = legal_actions(self._game, state)
        if prefer in actions:
            actions.remove(prefer)
            yield prefer
        if self._game.player(state) == CHANCE and actions:
            likely = self._game.random_action(state, self._rng)
            if likely in actions:
                actions.remove(likely)
                yield likely
        while actions:
            yield actions.pop(below(self._rng, len(actions)))


def obstacle(game: Game[Any]) -> str | None:
    """Why worlds cannot be built for this game, going by the last turns of a few random games."""
    if game.blindness:
        return game.blindness
    for seed in range(_TRIAL_GAMES):
        position, rng = Position(game), streams(seed).data
        turns = []
        while not position.is_over:
            turns += [position.copy()] * (position.seat != CHANCE)
            position.replay(game.random_action(position.state, rng))
        for turn in turns[len(turns) // 2 :: max(1, len(turns) // 4)] + turns[-1:]:
            try:
                Reconstruction(game, turn.seat, memories(turn, turn.seat), rng).world(_TRIAL_BUDGET)
            except NoWorldError:
                return (
                    "has no sound sampler of worlds, and rebuilding one from a seat's "
                    "history is too slow"
                )
    return None
