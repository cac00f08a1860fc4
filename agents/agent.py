"""The agent contract. An agent is settings; its player holds the state of games in progress."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.agents import budget
from arena.agents.clock import Limits
from arena.games.batch import Batch, Ints, Log
from arena.games.belief import Belief, samples_itself
from arena.games.game import Game
from arena.games.jit.kernel import States
from arena.games.position import legal_actions, observation
from arena.games.rng import fraction, mix, streams

DEFAULT_TIMEOUT = 10.0
MAX_WIDTH = 4096
_MAX_LOGGED_PLIES = 4_000_000
_UNLIMITED = Limits()


class Views:
    """Games that wait for one player, each as the seat to move sees it."""

    def __init__(
        self,
        batch: Batch,
        slots: Ints,
        timeout: float = DEFAULT_TIMEOUT,
        limits: Limits = _UNLIMITED,
    ) -> None:
        self._batch, self.slots, self.limits = batch, slots, limits
        self.timeout = timeout
        """Seconds after which a player in another process forfeits."""

    def only(self, rows: Ints) -> "Views":
        return Views(self._batch, self.slots[rows], self.timeout, self.limits)

    def legacy(self) -> "Views":
        """With the keys and observations that an agent of an older run was trained on."""
        batch = copy.copy(self._batch)
        batch.game = batch.game.with_legacy_views()
        return Views(batch, self.slots, self.timeout, self.limits)

    def slices(self, work: int | None, seconds: float | None, first: int) -> Iterator[int]:
        """A search's own budget, as `budget.slices` hands it out, within the limits."""
        for amount in budget.slices(work, self.limits.shortened(seconds), first):
            yield amount
            if self.limits.stop and self.limits.stop.is_set():
                return

    @property
    def seats(self) -> Ints:
        return self._batch.log.seat[self.slots]  # type: ignore[no-any-return]

    def masks(self) -> NDArray[np.bool_]:
        """[views, actions]: true means legal."""
        return self._batch.masks(self.slots)

    def observations(self, kind: type = np.float32) -> NDArray[Any]:
        return self._batch.observations(self.slots, self.seats, kind)

    def earned(self) -> NDArray[np.float64]:
        """Each seat's own rewards so far."""
        return self._batch.log.returns[self.slots, self.seats]  # type: ignore[no-any-return]

    def random_actions(self, rngs: Ints) -> Ints:
        return self._batch.random_actions(self.slots, rngs)

    def view_keys(self) -> Ints:
        return self._batch.view_keys(self.slots)

    def conceal_into(self, worlds: States) -> None:
        """For a game that samples its own worlds: one concealed state for each view."""
        assert samples_itself(self._batch.game)
        self._batch.conceal_into(worlds, self.slots)

    def belief(self, slot: int) -> Belief:
        if samples_itself(self._batch.game):
            return Belief.of_state(self._batch.game, self._batch.states[slot])
        return Belief.of_history(self._batch.position(slot))

    def history(self, slot: int) -> list[int]:
        """The actions that the seat has seen."""
        game, log = self._batch.game, self._batch.log
        actions, seat = log.actions[slot, : log.plies[slot]], int(log.seat[slot])
        if game.secret and (game.defines("perceive") or game.defines("commitments")):
            return self._batch.position(slot).seen_by(seat)
        seen = actions[log.movers[slot, : len(actions)] == seat] if game.secret else actions
        return seen.tolist()  # type: ignore[no-any-return]

    def sight(self, slot: int) -> tuple[list[int], NDArray[np.float32], str]:
        """One seat's legal actions, observation and text."""
        game, state = self._batch.game, self._batch.states[slot]
        seat = int(self._batch.log.seat[slot])
        return legal_actions(game, state), observation(game, state, seat), game.text(state, seat)

    def truth(self) -> tuple[States, Log]:
        """The states and logs themselves, to be read only, where nothing in them is secret."""
        self._require_openness()
        return self._batch.states, self._batch.log

    def seed(self, slot: int) -> int:
        """What the game was started with, where that is no secret."""
        self._require_openness()
        return int(self._batch.seeds[slot]) if self._batch.game.defines("seed") else 0

    def start(self, slot: int) -> str:
        """What the game was set up from, if not from its usual start."""
        self._require_openness()
        return str(self._batch.starts[slot])

    def _require_openness(self) -> None:
        if secrecy := self._batch.game.secrecy:
            raise PermissionError(f"this game {secrecy}")


@dataclass(frozen=True)
class Decisions:
    """One entry for each view. Players that do not search give actions alone."""

    actions: Ints
    values: NDArray[np.float64] | None = None
    """The return that the mover expects."""
    proven: NDArray[np.bool_] | None = None
    """Whether the value is exact."""
    simulations: Ints | None = None
    """Simulations run, or positions visited."""
    scores: NDArray[np.float64] | None = None
    """An engine's own, on the scale of `centipawns`; NaN where it gave none."""
    depths: Ints | None = None
    seconds: float | None = None
    """The thinking time, if the player can tell it from the time spent on reaching an engine."""


class Candidate(NamedTuple):
    """A move that a search weighed."""

    action: int
    visits: int
    value: float
    """The return that the mover expects of it."""
    proven: bool


class Point(NamedTuple):
    """Of a Pareto front."""

    returns: list[float]
    """By objective, for the whole game."""
    line: list[int]
    """The actions that lead to it, chance's included."""


class Opened(NamedTuple):
    """A file that a user's bot or an engine has used."""

    path: str
    """From its folder."""
    is_written: bool


class ForfeitError(Exception):
    """The player gave no move, and loses the games that it was asked about."""


class ResignationError(ForfeitError):
    """The player gives up, which is a loss but no fault."""

    def __init__(self) -> None:
        super().__init__("resignation")


class Player(ABC):
    """Plays up to `width` games at once, in numbered slots."""

    def __init__(self, game: Game[Any], width: int) -> None:
        self.game, self.width = game, width
        self.rngs = np.ones(width * game.seats, np.int64)
        """A generator for each seat of each slot."""
        self.memories = np.zeros((width, game.seats, 0), np.float32)
        """What a recurrent net carries from one of a seat's moves to the next."""

    def reset(self, slots: Ints, seeds: Ints) -> None:
        """Begin new games, in which all that the player does must follow from `seeds`."""
        seats = np.arange(self.game.seats)
        self.rngs.reshape(self.width, -1)[slots] = streams(seeds[:, None], seats)
        self.memories[slots] = 0

    def deal(self, slots: Ints, seeds: Ints) -> None:  # noqa: B027
        """After `reset`, the games' own seeds: only to keep a bot from meeting a deal twice."""

    def draws(self, views: Views, count: int) -> NDArray[np.float64]:
        """[views, count]: uniform in [0, 1)."""
        own = views.slots * self.game.seats + views.seats
        seeds = self.rngs[own] = mix(self.rngs[own])
        return fraction(seeds[:, None], np.arange(count))

    def prepare(self, views: Views) -> None:  # noqa: B027
        """Do what no clock should count, such as starting a process, before acting on `views`."""

    @abstractmethod
    def act(self, views: Views) -> Decisions:
        """Choose an action for each view, or raise ForfeitError. There may be no views."""

    def policies(self, views: Views) -> NDArray[np.float64] | None:
        """[views, actions]: how likely `act` is to choose each, if the player can tell."""
        return None

    def candidates(self, slot: int) -> list[Candidate]:
        """The moves behind its last decision in the slot, if the player can tell."""
        return []

    def front(self, slot: int) -> list[Point]:
        """The Pareto front behind its last decision in the slot, if it sought one."""
        return []

    def dead_stones(self, views: Views) -> frozenset[int] | None:
        """The points of those that it calls dead when a lone game of Go has ended, if it says."""
        return None

    def opened(self) -> list[Opened]:
        """The files that it has used since it was last asked."""
        return []

    def close(self) -> None:  # noqa: B027
        """Free what garbage collection would not."""


class Agent(ABC):
    """Immutable and picklable. The constructor's parameters are the options of its spec."""

    is_portable = False
    """Whether, once trained, it may play any game that it does not refuse."""
    counts_dead_stones = False
    """Whether it may pass in Go and expect dead stones to be taken off, as people do."""

    def refusal(self, game: Game[Any]) -> str | None:
        """Why the agent cannot play this game, as in "has hidden information"."""
        return None

    def width(self, game: Game[Any]) -> int:
        """How many games its player takes at once. Results never depend on this."""
        return max(1, min(MAX_WIDTH if game.compiled else 64, _MAX_LOGGED_PLIES // game.max_plies))

    def ideal_width(self, game: Game[Any]) -> int:
        """With fewer games at once, each takes its player much longer."""
        return 1

    def ample_width(self, game: Game[Any]) -> int:
        """With more games at once, its player is no quicker, and claims more memory."""
        return self.width(game)

    def clocked(self) -> "Agent":
        """The agent under a clock, where a search without a budget of its own goes by time."""
        return self

    @abstractmethod
    def player(self, game: Game[Any]) -> Player: ...
