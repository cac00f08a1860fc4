"""A table at which people and agents play under the referee, one move for each call."""

import copy
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from arena.agents.advice import HINT_LEVEL, Adviser, Opinion, fitting_agent
from arena.agents.agent import ForfeitError
from arena.agents.external.crashes import Crashes
from arena.agents.human import RESIGNATION, Human
from arena.agents.registry import Entrant, find_entrant
from arena.games.batch import Batch
from arena.games.board.counting import dead_in
from arena.games.board.go import Go
from arena.games.chronicle import Chronicle, Outlook
from arena.games.errors import InputError
from arena.games.game import CHANCE, OVER, Game
from arena.games.registry import GameSource
from arena.leagues.conditions import Conditions
from arena.leagues.records import Fixtures, Records
from arena.leagues.referee import Play, Referee, Ruling
from arena.leagues.table.scorebook import Adjourned, Scorebook
from arena.leagues.table.scoring import Scoring

_KEEP_SECONDS = 1.0
"""A game in real time is stored this often, and on leaving. Any other is, after every move."""


class Table:
    """Showing a position needs no compiled code, so that waits until the first move or `prepare`.

    What may not be done now raises an InputError that says why, and changes nothing.
    """

    def __init__(
        self,
        source: GameSource,
        game: Game[Any],
        seating: Sequence[Entrant],
        book: Scorebook,
        timeout: float,
    ) -> None:
        self.source, self.game, self.book, self.seating = source, game, book, list(seating)
        self._entrants = list({entrant.name: entrant for entrant in seating}.values())
        self._referee = Referee(game, dict(enumerate(self._entrants)), Conditions(0, timeout))
        self._adviser: Adviser | None = None
        self._deals, self._is_closed = 0, False
        self._is_unkept = False
        self.result: Records | None = None
        """Of the game, once it has ended."""
        self.scoring: Scoring | None = None
        """While people look over the dead stones of a game of Go."""
        self.rulings: list[Ruling] = []
        """On those who have forfeited or resigned. With more than two sides the game goes on."""
        self._is_resumed = False
        self._marks: Sequence[int] | None = None
        if kept := book.adjourned:
            by_name = {entrant.name: entrant for entrant in seating}
            self.seating = [by_name[name] for name in kept.names]
            self.rulings = [Ruling(*ruling) for ruling in kept.rulings]
            self._is_resumed = kept.is_resumed
            self._set_up(kept.seed, kept.actions, kept.seconds)
            self._marks = kept.dead
        else:
            self._deal()

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.seating]

    @property
    def people(self) -> list[int]:
        return [seat for seat, one in enumerate(self.seating) if isinstance(one.agent, Human)]

    @property
    def present(self) -> list[int]:
        """The people for whom no stand-in plays."""
        teams = self.game.team_of
        gone = {teams[ruling.loser] for ruling in self.rulings}
        return [seat for seat in self.people if teams[seat] not in gone]

    @property
    def mover(self) -> int:
        if self.scoring:  # The person who passed first.
            return next(m.mover for m in self.chronicle.moves[-2:] if m.mover in self.people)
        return OVER if self.result else self.chronicle.position.seat

    @property
    def awaits_person(self) -> bool:
        return self.mover in self.people

    @property
    def is_begun(self) -> bool:
        """Whether a person has moved."""
        return any(move.mover in self.people for move in self.chronicle.moves)

    def outlook(self) -> Outlook:
        """That of the person to move, or the last who did. Onlookers follow the mover."""
        watched = range(self.game.seats) if self.game.secret else [0]
        seats = self.present or self.people or watched
        movers = self.mover, *(move.mover for move in reversed(self.chronicle.moves)), seats[0]
        outlook = self.chronicle.outlook(next(seat for seat in movers if seat in seats))
        return replace(outlook, legal=self.scoring.choices) if self.scoring else outlook

    def parse(self, text: str) -> int:
        """What the person to move means, for `play`."""
        self._require_person()
        return (self.scoring or self.chronicle.position).parse(text)

    def prepare(self) -> None:
        with self.source.blamed():
            self._referee.warm_up()
            self._live()

    def step(self) -> None:
        """Let agents move until there is something to see, so unseen moves cannot be counted."""
        seen = len(self.outlook().moves)
        self._advance()
        while self.people and not (self.result or self.awaits_person or self._is_closed):
            if self.present and len(self.outlook().moves) != seen:
                break
            self._advance()

    def play(self, action: int | None) -> None:
        """For the person to move. None resigns."""
        self._require_person()
        if self.scoring:
            self._answer(self.scoring, action)
            return
        human = self.seating[self.mover].agent
        assert isinstance(human, Human)
        if action is not None and action not in self.chronicle.position.legal_actions:
            raise InputError("that move is not legal here")
        human.choice = action
        self._seconds[self.mover] += time.perf_counter() - self._since
        self._advance()

    def frame(self, choices: Mapping[int, int]) -> None:
        """Let each seat move once. A person whose seat is not among `choices` plays action 0."""
        for _ in range(self.game.seats):
            if self.awaits_person:
                self.play(choices.get(self.mover, 0))
            elif not self.result:
                self._advance()

    def undo(self) -> None:
        """Take back the last move that a person made, and all since."""
        self._require_person()
        moves = self.chronicle.moves
        if self.game.secret or self.game.private_luck:
            raise InputError(f"no undo: this game {self.game.secrecy}")
        own = [ply for ply, move in enumerate(moves) if move.mover in self.present]
        if not own:
            raise InputError("there is no move to take back")
        if any(move.mover == CHANCE for move in moves[own[-1] :]):
            raise InputError("no undo: chance has moved since, and you would know how it falls")
        self._is_resumed = False
        self._go_back(own[-1])

    def rematch(self, seat: int | None = None) -> None:
        """Begin again with everyone one seat on, or with the first person in `seat`."""
        if self.is_begun and not self.result:
            raise InputError("finish this game or resign first")
        if seat is not None and not (self.people and 0 <= seat < self.game.seats):
            raise InputError(f"a person may take seat 0 to {self.game.seats - 1}")
        shift = -1 if seat is None else self.people[0] - seat
        self.seating = self.seating[shift:] + self.seating[:shift]
        self._deal()

    def hint(self) -> Opinion:
        self._require_person()
        if self.scoring:
            raise InputError("no hint: both have passed")
        with self.source.blamed():
            if not self._adviser:
                if (spec := fitting_agent(self.game, HINT_LEVEL)) == "random":
                    raise InputError("no hint: none of the searches can play this game")
                agent = find_entrant(spec, self.source, self.game).agent
                self._adviser = Adviser(self.game, agent, is_counted=True)
            try:
                return self._adviser.consider(self.chronicle.position)
            except ForfeitError as error:
                raise InputError(f"no hint: {error}") from None

    def close(self) -> None:
        self._is_closed = True
        self._referee.close()
        Crashes().tell(self._referee.crashes)  # Only now, as the screen is gone.
        if self._is_unkept:
            self._adjourn()

    def _require_person(self) -> None:
        if not self.awaits_person:
            raise InputError("the game is over" if self.result else "it is not your turn")

    def _answer(self, scoring: Scoring, choice: int | None) -> None:
        if choice is None:
            self._referee.impose(self._live(), Ruling(self.mover, RESIGNATION, is_forfeit=True))
            self._finish()
        elif choice == scoring.accept:
            self._require_agreement(scoring)
            self._finish()
        elif choice == scoring.resume:
            if self.chronicle.position.state.passes < 2:
                raise InputError("the game has had all the moves that the rules allow")
            self._is_resumed = True
            self._go_back(len(self.chronicle.moves) - 2)  # By the rules, two passes are the end.
        elif choice in scoring.choices:
            scoring.mark(choice)
            self.chronicle.dead, self._marks = scoring.dead, sorted(scoring.dead)
            self._adjourn()
        else:
            raise InputError("there is no stone on that point")

    def _require_agreement(self, scoring: Scoring) -> None:
        """Once play has been resumed, an agent that goes by the rules must let all stones stand."""
        for seat, one in enumerate(self.seating):
            is_bound = self._is_resumed and not (scoring.dead or one.agent.counts_dead_stones)
            if not (seat in self.people or is_bound) and (stones := scoring.disputed(self.people)):
                raise InputError(f"{one.name} disagrees on {stones}; resume to play it out")

    def _go_back(self, ply: int) -> None:
        moves = self.chronicle.moves[:ply]
        self._set_up(self._seed, [m.action for m in moves if m.mover != CHANCE], self._seconds)
        self._adjourn()

    def _deal(self) -> None:
        self._deals, self.rulings, self._is_resumed = self._deals + 1, [], False
        self._set_up(self.book.next_seed(self._deals), [], [0.0] * self.game.seats)

    def _set_up(self, seed: int, actions: list[int], seconds: list[float]) -> None:
        self._seed, self._seconds, self.result = seed, list(seconds), None
        self._kept, self.scoring = 0.0, None
        self._marks = None
        self._play: Play | None = None
        plain = copy.copy(self.game)
        plain.compiled = False
        with self.source.blamed():
            batch, self.chronicle = Batch(plain, 1), Chronicle(self.game, seed)
            batch.reset(np.zeros(1, np.int64), np.array([seed]))
            _retrace(batch, actions)
            self._follow(batch)

    def _live(self) -> Play:
        if not self._play:
            players = np.array([[self._entrants.index(one) for one in self.seating]], np.int32)
            none, seed = np.zeros(1, np.int64), np.array([self._seed])
            self._play = self._referee.begin(Fixtures(none, none, none, seed, players))
            for action in self._choices():
                if self._referee.batch.log.seat[0] not in [ruling.loser for ruling in self.rulings]:
                    self._referee.remind(self._play)
                _retrace(self._referee.batch, [action])
            for ruling in self.rulings:
                self._referee.impose(self._play, ruling)
        return self._play

    def _advance(self) -> None:
        with self.source.blamed():
            play, mover = self._live(), self.mover
            if mover != OVER:
                self._seconds[mover] += self._referee.ask(
                    play, int(play.fixtures.players[0, mover])
                )
            self._follow(self._referee.batch)
            self.rulings = list(play.rulings.get(0, ()))
            is_over = self._referee.batch.log.seat[0] == OVER
            if is_over and play.is_counted and self.people and not self.rulings:
                assert isinstance(self.game, Go)
                state = self.chronicle.position.state
                self.scoring = Scoring(self.game, state, self._referee.claims(play))
                if self._marks is not None:
                    self.scoring.dead = frozenset(self._marks)
                self.chronicle.dead = self.scoring.dead
        if is_over and not self.scoring:
            self._finish()
        else:
            self._keep()

    def _finish(self) -> None:
        play, dead = self._live(), self.scoring.dead if self.scoring else None
        play.seconds[0] = self._seconds
        with self.source.blamed():
            self.result, self.scoring = self._referee.finish(play, dead), None
        self.chronicle.dead = dead_in(self.game, self.result.ending[0])
        self._keep()

    def _keep(self) -> None:
        if self._is_closed:  # Another thread left meanwhile, and dismissed the agents.
            return
        self._is_unkept = not self.result and bool(self.is_begun or self.book.adjourned)
        is_due = not self.game.tempo or time.monotonic() > self._kept + _KEEP_SECONDS
        if self.result:
            opened = [(self._entrants[n].name, file) for n, file in self._referee.opened]
            self.book.add(self.seating, self._seed, self.result, opened)
        elif self._is_unkept and is_due:
            self._adjourn()

    def _follow(self, batch: Batch) -> None:
        for action in batch.log.actions[0, len(self.chronicle.moves) : batch.log.plies[0]].tolist():
            self.chronicle.add(action)
        self._since = time.perf_counter()

    def _choices(self) -> list[int]:
        return [move.action for move in self.chronicle.moves if move.mover != CHANCE]

    def _adjourn(self) -> None:
        game = self.names, self._seed, self._choices(), self._seconds
        self.book.adjourn(Adjourned(*game, self.rulings, self._is_resumed, self._marks))
        self._kept, self._is_unkept = time.monotonic(), False


def _retrace(batch: Batch, actions: Sequence[int]) -> None:
    for action in actions:
        if not batch.step(np.zeros(1, np.int64), np.array([action])).all():
            raise InputError("the unfinished game in the results file breaks the rules")
