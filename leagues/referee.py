"""Plays fixtures in batches, checks every move, and turns a player's failure into a forfeit."""

import contextlib
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Decisions, ForfeitError, Opened, Player, ResignationError, Views
from arena.agents.clock import Clocks, Limits
from arena.agents.external.bot import UserBot
from arena.agents.external.crashes import Crashes
from arena.agents.human import Human
from arena.agents.manners import has_counting, mannered
from arena.agents.registry import Entrant
from arena.games import centipawns
from arena.games.batch import Batch, Ints
from arena.games.board import counting
from arena.games.board.counting import Points
from arena.games.board.go import Go
from arena.games.contract import verify_returns
from arena.games.game import OVER, Game
from arena.games.position import Position
from arena.games.rng import digest, mix, streams
from arena.leagues.adjudication import Adjudicator
from arena.leagues.book import Opening
from arena.leagues.conditions import Conditions
from arena.leagues.records import (
    ADJUDICATION,
    FINISHED,
    NOBODY,
    OUT_OF_TIME,
    PLY_LIMIT,
    Fixtures,
    Records,
    join,
    take,
)
from arena.leagues.scoresheet import Scoresheet
from arena.leagues.transcript import Transcriber

_KEPT_PLAYERS = 32
"""Players hold trees and processes, so only the most recently used are kept between batches."""
_FLAG_DRAW = f"{OUT_OF_TIME}, but the opponent could not win"


class Ruling(NamedTuple):
    """The end of a game that its rules did not finish, or of an entrant's part in it."""

    loser: int
    """A seat, or NOBODY in a draw."""
    reason: str
    is_forfeit: bool = False

    def __str__(self) -> str:
        return "forfeit: " * self.is_forfeit + self.reason


class Play(NamedTuple):
    """Games in progress, in the first slots of the referee's batch."""

    fixtures: Fixtures
    players: dict[int, Player]
    opening: Ints
    seconds: NDArray[np.float64]
    rulings: dict[int, list[Ruling]]
    """By slot, in order."""
    vacated: NDArray[np.bool_]
    """[games, seats]: where the stand-in plays, so that one's failure moves no bystander."""
    clocks: Clocks | None
    """Under a time control, a batch is one game."""
    sheet: Scoresheet
    adjudicator: Adjudicator | None
    is_counted: bool
    """Whether it is a lone game of Go with a person or an engine, who take dead stones off."""


class Referee:
    def __init__(
        self, game: Game[Any], entrants: Mapping[int, Entrant], conditions: Conditions
    ) -> None:
        self._game, self._conditions = game, conditions
        self._agents = {number: entrant.agent for number, entrant in entrants.items()}
        self._name_hashes = np.ones(max(entrants) + 1, np.int64)
        self._widths = np.ones((3, max(entrants) + 1), np.int64)
        """The most games that each entrant takes at once, an ample number, and the ideal."""
        for number, entrant in entrants.items():
            self._name_hashes[number] = digest(entrant.name.encode())
            if conditions.control:
                self._agents[number] = entrant.agent.clocked()
            else:
                asked = entrant.agent.width, entrant.agent.ample_width, entrant.agent.ideal_width
                self._widths[:, number] = [width(game) for width in asked]
        self.batch = Batch(game, int(self._widths[0].max()))
        self._transcriber = Transcriber(game)
        self._players: dict[int, Player] = {}
        self.opened: set[tuple[int, Opened]] = set()
        """The files that entrants have used, with their numbers."""
        self.crashes = Crashes()
        self._names = {number: entrant.name for number, entrant in entrants.items()}

    def warm_up(self, start: int = 0) -> None:
        """Compile all that play needs. Workers `start` at different parts, to share the work."""
        none = np.zeros(0, np.int64)
        kinds = {type(agent): number for number, agent in self._agents.items()}
        parts = [*(self._agents if self._conditions.control else kinds.values()), None]
        for part in parts[::-1] if start % 2 else parts:
            if part is None:
                self.batch.reset(none, none)
                self.batch.step(none, none)
            else:
                self._player(part).act(Views(self.batch, none, limits=Limits(seconds=1e-6)))
                self._dismiss()

    def play(self, fixtures: Fixtures, openings: Sequence[Opening] = ()) -> Records:
        """Each batch is as wide as helps, if its players allow. `openings` are from a book."""
        most, ample, ideal = self._widths.take(fixtures.players.T, 1)
        widths = np.minimum(most.min(axis=0), np.maximum(ample.min(axis=0), ideal.max(axis=0)))
        order = np.lexsort((fixtures.pairing, widths))
        parts, done = [], 0
        while done < len(order):
            width = widths[order[done]]
            rows = order[done : done + width]
            rows = rows[widths[rows] == width]
            lines = [openings[row] for row in rows] if openings else ()
            parts.append(self._play_batch(self.begin(take(fixtures, rows), lines)))
            done += len(rows)
            self._dismiss()
        return take(join(parts), order.argsort())

    def close(self) -> None:
        while self._players:
            self._players.popitem()[1].close()

    def _player(self, number: int) -> Player:
        player = self._players.pop(number, None) or self._agents[number].player(self._game)
        self._players[number] = player
        return player

    def _dismiss(self) -> None:
        for number in list(self._players)[:-_KEPT_PLAYERS]:
            self._players.pop(number).close()

    def _play_batch(self, play: Play) -> Records:
        batch = self.batch
        while len(waiting := batch.waiting()):
            seats = batch.log.seat[waiting]
            movers = play.fixtures.players[waiting, seats]
            for number, player in play.players.items():
                if len(own := waiting[turn := movers == number]):
                    play.seconds[own, seats[turn]] += self._ask(play, player, own) / len(own)
            self._stand_in_for(play)
        return self.finish(play)

    def begin(self, fixtures: Fixtures, openings: Sequence[Opening] = ()) -> Play:
        game, rules, count = self._game, self._conditions, len(fixtures.id)
        slots = np.arange(count)
        self.batch.reset(slots, fixtures.seed, rules.opening)
        if openings:
            self._open(openings)
        seeds = mix(fixtures.seed, *self._name_hashes[fixtures.players.T])
        players = {number: self._player(number) for number in np.unique(fixtures.players).tolist()}
        agents = [self._agents[number] for number in players]
        is_counted = has_counting(game) and any(agent.counts_dead_stones for agent in agents)
        resigns = any(isinstance(agent, Human) for agent in agents)
        for number in players if is_counted else ():
            players[number] = mannered(self._agents[number], players[number], resigns=resigns)
        for number, player in players.items():
            player.reset(slots, mix(seeds, self._name_hashes[number]))
            player.deal(slots, fixtures.seed)
        if game.sides > 2:
            self._stand_in_rngs = streams(seeds[:, None], np.arange(game.seats)).ravel()
        adjudicator = None
        if rules.resign or rules.draw:
            earlier = np.array([game.plies_before(start) for start in self.batch.starts[slots]])
            adjudicator = Adjudicator(rules.resign, rules.draw, earlier)
        return Play(
            fixtures,
            players,
            self.batch.log.plies[slots],
            np.zeros(fixtures.players.shape),
            {},
            np.zeros(fixtures.players.shape, bool),
            Clocks(rules.control, game.seats) if rules.control else None,
            Scoresheet(count, game.max_plies),
            adjudicator,
            is_counted,
        )

    def ask(self, play: Play, entrant: int) -> float:
        """Have the entrant make one move in a lone game, and give the seconds that it took."""
        seconds = self._ask(play, play.players[entrant], np.zeros(1, np.int64))
        self._stand_in_for(play)
        return seconds

    def remind(self, play: Play) -> None:
        """In a lone game that is being retraced, let a bot that is to move think as it once did."""
        entrant = int(play.fixtures.players[0, self.batch.log.seat[0]])
        if isinstance(self._agents[entrant], UserBot):
            views = Views(self.batch, np.zeros(1, np.int64), self._conditions.timeout)
            with contextlib.suppress(ForfeitError):  # That move has been made.
                play.players[entrant].prepare(views)
                play.players[entrant].act(views)

    def impose(self, play: Play, ruling: Ruling) -> None:
        """In a lone game, a ruling that no move of it has led to, such as one before a break."""
        loser, reason, is_forfeit = ruling
        self._rule(play, np.zeros(1, np.int64), np.array([loser]), reason, is_forfeit)

    def claims(self, play: Play) -> list[Points | None]:
        """By seat, the stones that its player calls dead at the end of a counted game."""
        views = Views(self.batch, np.zeros(1, np.int64), self._conditions.timeout)
        return [play.players[number].dead_stones(views) for number in play.fixtures.players[0]]

    def finish(self, play: Play, dead: Points | None = None) -> Records:
        """`dead` are the stones that people have agreed on."""
        game, log, count = self._game, self.batch.log, len(play.fixtures.id)
        self.opened |= {(n, file) for n, player in play.players.items() for file in player.opened()}
        slots = np.arange(count)
        returns, forfeit = log.returns[slots], np.full(count, NOBODY, np.int8)
        reasons = np.array([FINISHED, PLY_LIMIT], object)[log.truncated[slots].astype(int)]
        later = np.full(count, None, object)
        for slot, rulings in play.rulings.items():
            first, *others = [ruling for ruling in rulings if ruling.is_forfeit] or rulings[:1]
            forfeit[slot], reasons[slot] = first.loser if first.is_forfeit else NOBODY, str(first)
            later[slot] = [(ruling.loser, str(ruling)) for ruling in others]
            self._award(returns[slot], first.loser, play.vacated[slot])
        verify_returns(game, returns[reasons == FINISHED])
        endings = np.full(count, "", object)
        for slot in slots[reasons == FINISHED] if game.annotated else ():
            endings[slot] = game.ending(self.batch.states[slot])
        if play.is_counted and not play.rulings:
            returns[0], endings[0] = self._count(play, dead)
        vectors = np.full(count, b"", object)
        if game.objectives > 1 and game.sides == 1:
            for slot, totals in enumerate(self.batch.objectives(slots)[:, 0].astype("<f8")):
                vectors[slot] = totals.tobytes() * (slot not in play.rulings)
        fingerprints, actions, moves = self._transcriber.transcribe(self.batch, play.fixtures.seed)
        return Records(
            returns, forfeit, fingerprints, play.seconds.astype(np.float32), play.opening, reasons,
            actions, moves, self.batch.starts[slots], endings, play.sheet.packed(log.plies[slots]),
            vectors, later,
        )  # fmt: skip

    def _count(self, play: Play, dead: Points | None) -> tuple[list[float], str]:
        game, state = self._game, self.batch.states[0]
        assert isinstance(game, Go)
        dead = counting.settled(game, state, self.claims(play)) if dead is None else dead
        return counting.returns(game, state, dead), counting.ending(game, state, dead)

    def _open(self, openings: Sequence[Opening]) -> None:
        played = np.full((self.batch.size, max(len(opening.actions) for opening in openings)), -1)
        for slot, (start, actions) in enumerate(openings):
            if start:
                self.batch.load(slot, Position(self._game, int(self.batch.seeds[slot]), start))
            played[slot, : len(actions)] = actions
        self.batch.retrace(played)

    def _ask(self, play: Play, player: Player, slots: Ints) -> float:
        """Get and play one move in each slot, and give the seconds that the player took."""
        log, rules, start = self.batch.log, self._conditions, None
        seats, plies = log.seat[slots], log.plies[slots]
        clock = play.clocks.reading(seats[0]) if play.clocks else None
        time_left = clock.own + rules.margin if clock else np.inf
        views = Views(self.batch, slots, min(rules.timeout, time_left), Limits(clock))
        try:
            player.prepare(views)
            start = time.perf_counter()
            decisions = player.act(views)
            seconds = (
                time.perf_counter() - start if decisions.seconds is None else decisions.seconds
            )
            if seconds > time_left:
                raise ForfeitError(OUT_OF_TIME)
        except ForfeitError as error:
            seconds = time.perf_counter() - start if start else 0.0
            name = self._names[play.fixtures.players[slots[0], seats[0]]]
            self.crashes |= Crashes.of(name, error)
            reason = OUT_OF_TIME if seconds > time_left else str(error)
            is_forfeit = reason == OUT_OF_TIME or not isinstance(error, ResignationError)
            if reason == OUT_OF_TIME and not self._can_be_beaten(seats[0]):
                seats, reason, is_forfeit = np.array([NOBODY]), _FLAG_DRAW, False
            self._rule(play, slots, seats, reason, is_forfeit)
            return seconds
        legal = self.batch.step(slots, decisions.actions)
        for row in () if legal.all() else np.flatnonzero(~legal):
            fault = f"illegal move {self._named(decisions.actions[row])}"
            self._rule(play, slots[[row]], seats[[row]], fault, is_forfeit=True)
        if play.clocks:
            play.clocks.punch(seats[0], seconds)
        if play.clocks or play.adjudicator or self._game.annotated:
            self._annotate(play, slots, seats, plies, decisions, seconds)
        return seconds

    def _can_be_beaten(self, seat: int) -> bool:
        """In a lone game."""
        game, state = self._game, self.batch.states[0]
        return game.seats != 2 or game.can_win(state, 1 - int(seat))

    def _annotate(
        self, play: Play, slots: Ints, seats: Ints, plies: Ints, found: Decisions, seconds: float
    ) -> None:
        scores, (low, high) = found.scores, self._game.return_range
        if scores is None and found.values is not None and not self._game.scored:
            scores = centipawns.scores_of(2 * (found.values - low) / (high - low) - 1)
        left = play.clocks.left[seats[0]] if play.clocks else None
        if scores is not None or left is not None:
            play.sheet.note(slots, plies, seconds / len(slots), left, scores, found.depths)
        if play.adjudicator and scores is not None:
            is_lost, is_drawn = play.adjudicator.judge(slots, seats, scores, plies + 1)
            is_settled = (is_lost | is_drawn) & (self.batch.log.seat[slots] != OVER)
            losers = np.where(is_lost, seats, NOBODY)
            self._rule(play, slots[is_settled], losers[is_settled], ADJUDICATION)

    def _rule(
        self, play: Play, slots: Ints, losers: Ints, reason: str, is_forfeit: bool = False
    ) -> None:
        for slot, loser in zip(slots.tolist(), losers.tolist(), strict=True):
            play.rulings.setdefault(slot, []).append(Ruling(loser, reason, is_forfeit))
        if self._game.sides <= 2:
            self.batch.stop(slots)
            return
        players, teams = play.fixtures.players[slots], np.array(self._game.team_of)
        play.vacated[slots] |= players == play.fixtures.players[slots, losers, None]
        play.vacated[slots] |= teams == teams[losers, None]

    def _stand_in_for(self, play: Play) -> None:
        """Move at random for those who have left, until it is the turn of one who has not."""
        batch = self.batch
        while play.rulings and len(slots := batch.waiting()):
            if not len(slots := slots[play.vacated[slots, batch.log.seat[slots]]]):
                return
            batch.step(slots, batch.random_actions(slots, self._stand_in_rngs))

    def _named(self, action: Any) -> str:
        is_known = self._game.annotated and 0 <= action < self._game.actions
        return self._game.action_name(action) if is_known else str(action)

    def _award(self, returns: NDArray[np.float64], loser: int, vacated: NDArray[np.bool_]) -> None:
        """Losers get the worst return and a lone opponent the best, if finite."""
        game, (low, high) = self._game, self._game.return_range
        if loser == NOBODY:
            returns[:] = (low + high) / 2
            return
        lost = vacated | (np.array(game.team_of) == game.team_of[loser])
        if np.isfinite(low):
            returns[lost] = low
        if np.isfinite(high) and game.sides == 2:
            returns[~lost] = high
