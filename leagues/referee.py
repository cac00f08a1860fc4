"""Plays fixtures in batches, checks every move, and turns a player's failure into a forfeit."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import ForfeitError, Player, Views
from arena.agents.registry import Entrant
from arena.games.batch import Batch, Ints
from arena.games.contract import verify_returns
from arena.games.game import Game
from arena.games.rng import digest, mix
from arena.leagues.records import FINISHED, NOBODY, PLY_LIMIT, Fixtures, Records, join, take
from arena.leagues.transcript import Transcriber

_KEPT_PLAYERS = 32
"""Players hold trees and processes, so only the most recently used are kept between batches."""


class Play(NamedTuple):
    """Games in progress, in the first slots of the referee's batch."""

    fixtures: Fixtures
    players: dict[int, Player]
    opening: Ints
    seconds: NDArray[np.float64]
    forfeits: dict[int, tuple[int, str]]
    """By slot: the seat and the reason."""


class Referee:
    def __init__(
        self, game: Game[Any], entrants: Mapping[int, Entrant], opening: int, timeout: float
    ) -> None:
        self._game, self._entrants = game, entrants
        self._opening, self._timeout = opening, timeout
        self._widths, self._name_hashes = np.ones((2, max(entrants) + 1), np.int64)
        for number, entrant in entrants.items():
            self._widths[number] = entrant.agent.width(game)
            self._name_hashes[number] = digest(entrant.name.encode())
        self.batch = Batch(game, int(self._widths.max()))
        self._transcriber = Transcriber(game)
        self._players: dict[int, Player] = {}

    def warm_up(self, start: int = 0) -> None:
        """Compile all that play needs. Workers `start` at different parts, to share the work."""
        none = np.zeros(0, np.int64)
        kinds = {type(entrant.agent): number for number, entrant in self._entrants.items()}
        parts = [*kinds.values(), None]
        for part in parts[::-1] if start % 2 else parts:
            if part is None:
                self.batch.reset(none, none)
                self.batch.step(none, none)
            else:
                self._player(part).act(Views(self.batch, none))

    def play(self, fixtures: Fixtures) -> Records:
        """Each batch is as wide as its narrowest player allows."""
        widths = self._widths[fixtures.players].min(axis=1)
        order = np.lexsort((fixtures.pairing, widths))
        parts, done = [], 0
        while done < len(order):
            width = widths[order[done]]
            rows = order[done : done + width]
            rows = rows[widths[rows] == width]
            parts.append(self._play_batch(take(fixtures, rows)))
            done += len(rows)
            for number in list(self._players)[:-_KEPT_PLAYERS]:
                self._players.pop(number).close()
        return take(join(parts), order.argsort())

    def close(self) -> None:
        while self._players:
            self._players.popitem()[1].close()

    def _player(self, number: int) -> Player:
        player = self._players.pop(number, None) or self._entrants[number].agent.player(self._game)
        self._players[number] = player
        return player

    def _play_batch(self, fixtures: Fixtures) -> Records:
        play, batch = self.begin(fixtures), self.batch
        while len(waiting := batch.waiting()):
            seats = batch.log.seat[waiting]
            movers = fixtures.players[waiting, seats]
            for number, player in play.players.items():
                if (turn := movers == number).any():
                    own = waiting[turn]
                    play.seconds[own, seats[turn]] += self._ask(player, own, play.forfeits) / len(
                        own
                    )
        return self.finish(play)

    def begin(self, fixtures: Fixtures) -> Play:
        slots = np.arange(len(fixtures.id))
        self.batch.reset(slots, fixtures.seed, self._opening)
        seeds = mix(fixtures.seed, *self._name_hashes[fixtures.players.T])
        players = {number: self._player(number) for number in np.unique(fixtures.players).tolist()}
        for number, player in players.items():
            player.reset(slots, mix(seeds, self._name_hashes[number]))
        opening = self.batch.log.plies[slots]
        return Play(fixtures, players, opening, np.zeros(fixtures.players.shape), {})

    def ask(self, play: Play, entrant: int) -> float:
        """Have the entrant make one move in a lone game, and give the seconds that it took."""
        return self._ask(play.players[entrant], np.zeros(1, np.int64), play.forfeits)

    def finish(self, play: Play) -> Records:
        fixtures, _, opening, seconds, forfeits = play
        log, count = self.batch.log, len(fixtures.id)
        slots = np.arange(count)
        returns, forfeit = log.returns[slots], np.full(count, NOBODY, np.int8)
        reasons = np.array([FINISHED, PLY_LIMIT], object)[log.truncated[slots].astype(int)]
        for slot, (seat, reason) in forfeits.items():
            forfeit[slot], reasons[slot] = seat, f"forfeit: {reason}"
            self._penalise(returns[slot], seat)
        verify_returns(self._game, returns[reasons == FINISHED])
        fingerprints, actions, moves = self._transcriber.transcribe(log, fixtures.seed)
        times = seconds.astype(np.float32)
        return Records(returns, forfeit, fingerprints, times, opening, reasons, actions, moves)

    def _ask(self, player: Player, slots: Ints, forfeits: dict[int, tuple[int, str]]) -> float:
        """Get and play one move in each slot, and give the seconds that the player took."""
        views, start = Views(self.batch, slots, self._timeout), None
        try:
            player.prepare(views)
            start = time.perf_counter()
            actions = player.act(views).actions
        except ForfeitError as error:
            seconds = time.perf_counter() - start if start else 0.0
            faults = dict.fromkeys(slots.tolist(), str(error))
        else:
            seconds = time.perf_counter() - start
            legal = self.batch.step(slots, actions)
            if legal.all():
                return seconds
            refused = zip(slots[~legal].tolist(), actions[~legal], strict=True)
            faults = {slot: f"illegal move {action}" for slot, action in refused}
        forfeits.update({slot: (self.batch.log.seat[slot], why) for slot, why in faults.items()})
        self.batch.stop(np.array(list(faults)))
        return seconds

    def _penalise(self, returns: NDArray[np.float64], seat: int) -> None:
        """The forfeiting team gets the worst return and the others the best, if finite."""
        game, (low, high) = self._game, self._game.return_range
        guilty = np.array(game.team_of) == game.team_of[seat]
        if np.isfinite(low):
            returns[guilty] = low
        if np.isfinite(high):
            returns[~guilty] = high
