"""The game contract: stateless rules over a state that they change in place."""

import pickle
from functools import cached_property
from typing import Any, Generic, TypeAlias, TypeVar

from arena.games.rng import Rng, below, digest, uniform

OVER = -1
"""What `player` gives once the game has ended."""
CHANCE = -2
"""What `player` gives when a die is to be rolled or a card dealt."""

Buffer: TypeAlias = Any
"""Indexable numbers: an array when compiled, a list or memoryview when interpreted."""

State = TypeVar("State")
GameClass = TypeVar("GameClass", bound="type[Game[Any]]")

RULES = (
    "seed",
    "player",
    "allows",
    "legal",
    "probability",
    "apply",
    "returns",
    "objective",
    "observe",
    "heuristic",
    "random_action",
    "playout",
)
"""The methods that compiled code calls. The others always run in Python."""


class Game(Generic[State]):
    """Rules and declared traits. The constructor's parameters are the options of its spec.

    A game defines `actions`, `start`, `player`, `apply`, `returns`, and `allows` or `legal`.
    """

    actions: int
    """Every action, and every outcome of chance, is an integer below this."""
    seats: int = 2
    teams: tuple[int, ...] = ()
    """The team of each seat, numbered from 0. By default each seat plays for itself."""
    return_range: tuple[float, float] = (-1.0, 1.0)
    """The worst and best return of a seat. Either may be infinite."""
    objectives: int = 1
    chance: bool = False
    hidden: bool = False
    """Whether some seat cannot see the whole state."""
    simultaneous: bool = False
    """Whether seats choose at once. They commit in turn, and the state hides the commitments."""
    copyable: bool = True
    observation_shape: tuple[int, ...] = (0,)
    max_plies: int = 10_000
    """The referee ends a game here, with the returns so far. Chance's moves count."""
    opening_plies: int = 2
    """Random plies to start from, if the game is deterministic and between opponents."""
    version: int = 1
    """Raised whenever a change to the rules makes old results incomparable."""
    compiled: bool = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.compiled = False  # A subclass may leave Numba's subset, so it must ask anew.

    # Rules

    def start(self) -> State:
        """A new state, before any move. It runs in Python even if the game is compiled."""
        raise NotImplementedError

    def seed(self, state: State, seed: int) -> None:
        """Seed randomness that the state keeps to itself. Prefer explicit `CHANCE` moves."""

    def player(self, state: State) -> int:
        """The seat to move, `CHANCE` or `OVER`."""
        raise NotImplementedError

    def allows(self, state: State, action: int) -> bool:
        """Whether `action` is legal. Only the default `legal` asks."""
        raise NotImplementedError

    def legal(self, state: State, out: Buffer) -> int:
        """Write the legal actions to `out`, which has room for all, and return their number."""
        count = 0
        for action in range(self.actions):
            if self.allows(state, action):
                out[count] = action
                count += 1
        return count

    def probability(self, state: State, action: int) -> float:
        """How likely a legal outcome of chance is, relative to the others."""
        return 1.0

    def apply(self, state: State, action: int) -> None:
        """Play a legal action."""
        raise NotImplementedError

    def returns(self, state: State, seat: int) -> float:
        """The sum of the seat's rewards so far. A step's reward is the change in it."""
        raise NotImplementedError

    def objective(self, state: State, seat: int, index: int) -> float:
        """One component of a vector return, summed so far."""
        return self.returns(state, seat)

    def observe(self, state: State, seat: int, out: Buffer) -> None:
        """Write what the seat sees to `out`: zeros, flat, in the order of `observation_shape`."""

    # Help for searches

    def heuristic(self, state: State, seat: int) -> float:
        """An estimate of the seat's final return in an unfinished game."""
        return self.returns(state, seat)

    def random_action(self, state: State, rng: Rng) -> int:
        """A uniformly random legal action, or an outcome of chance by its probability."""
        moves = self.move_buffer()
        count = self.legal(state, moves)
        if count == 0:
            raise ValueError("the game is not over, yet no action is legal")
        if not self.chance or self.player(state) != CHANCE:
            return int(moves[below(rng, count)])
        left = 0.0
        for i in range(count):
            left += self.probability(state, moves[i])
        left *= uniform(rng)
        for i in range(count - 1):
            left -= self.probability(state, moves[i])
            if left < 0:
                return int(moves[i])
        return int(moves[count - 1])

    def playout(self, state: State, rng: Rng, plies: int) -> None:
        """Play on at random for at most `plies`. Afterwards only the returns are read."""
        while plies > 0 and self.player(state) != OVER:
            self.apply(state, self.random_action(state, rng))
            plies -= 1

    # Memory. For a compiled game the compiler supplies these three, without allocating.

    def copy(self, state: State) -> State:
        twin: State = pickle.loads(pickle.dumps(state))
        return twin

    def key(self, state: State) -> int:
        """A hash that tells states apart."""
        return digest(pickle.dumps(state))

    def move_buffer(self) -> Buffer:
        return [0] * self.actions

    # Notation and drawing

    def action_name(self, action: int) -> str:
        """The usual notation of an action."""
        return str(action)

    def move_text(self, state: State, action: int) -> str:
        """The notation of an action, for games where it depends on the position."""
        return self.action_name(action)

    def text(self, state: State, seat: int) -> str:
        """The position as the seat sees it."""
        return "" if self.hidden or self.simultaneous else str(state)

    # What follows from the traits

    @cached_property
    def team_of(self) -> tuple[int, ...]:
        return tuple(self.teams) or tuple(range(self.seats))

    @property
    def sides(self) -> int:
        """The number of teams: 1 for solo and cooperative games."""
        return max(self.team_of) + 1

    @property
    def self_seeded(self) -> bool:
        return type(self).seed is not Game.seed

    @property
    def deterministic(self) -> bool:
        return not self.chance and not self.self_seeded

    @property
    def secrecy(self) -> str | None:
        """Why no agent may be handed the true state, or None if any may."""
        if self.simultaneous:
            return "has simultaneous moves"
        if self.hidden:
            return "has hidden information"
        if self.self_seeded:
            return "keeps its future luck in its state"
        return None if self.copyable else "cannot be copied"


def compiled(cls: GameClass) -> GameClass:
    """Compile a game's rules, and every search over them, with Numba.

    The state's attributes must be numbers or fixed-size lists or arrays of numbers. The game's
    own attributes become constants. Helper functions need no decorator.
    """
    cls.compiled = True
    return cls
