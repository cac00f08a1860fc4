"""The game contract: stateless rules over a state that they change in place."""

import copy
import math
import pickle
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Generic, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from arena.games.controls import Bounds
from arena.games.rng import Rng, below, digest, hash_words, stir, stir_number, uniform

OVER = -1
"""What `player` gives once the game has ended."""
CHANCE = -2
"""What `player` gives when a die is to be rolled or a card dealt."""

UNSEEN = -1
"""What `perceive` gives for a move of which a seat learns nothing."""

Buffer: TypeAlias = Any
"""Indexable numbers: an array when compiled and for `observe`, or else a list or memoryview."""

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
    "timed_out",
    "objective",
    "observe",
    "view_key",
    "perceive",
    "conceal",
    "determinize",
    "heuristic",
    "random_action",
    "playout_action",
    "playout",
    "holds",
    "macro",
    "spelling",
)
"""The methods that compiled code calls. The others always run in Python."""


class Symmetry(NamedTuple):
    """A relabelling that turns every line of play from the start into another, equally good."""

    observation: list[int]
    """Where each number of the flat observation goes."""
    actions: list[int]
    """What each action becomes."""


class Game(Generic[State]):
    """Rules and declared traits. The constructor's parameters are the options of its spec.

    A game defines `actions`, `start`, `player`, `apply`, `returns`, and `allows` or `legal`.
    """

    actions: int
    """Every action, and every outcome of chance, is an integer below this."""
    action_bounds: tuple[Bounds, ...] = ()
    """Of each seat's action, if those are continuous; see `controls`."""
    seats: int = 2
    teams: tuple[int, ...] = ()
    """The team of each seat, numbered from 0. By default each seat plays for itself."""
    return_range: tuple[float, float] = (-1.0, 1.0)
    """The worst and best return of a seat. Either may be infinite."""
    unlike_roles: bool = False
    """Whether teams' returns are on different scales, as a hunter's and its prey's are."""
    objectives: int = 1
    objective_names: tuple[str, ...] = ()
    reference: tuple[float, ...] = ()
    """With several objectives, the point that hypervolumes are measured from."""
    macros: int = 0
    """How many `macro` defines."""
    chance: bool = False
    hidden: bool = False
    """Whether some seat cannot see the whole state."""
    simultaneous: bool = False
    """Whether seats choose at once. They commit in turn, and the state hides the commitments."""
    copyable: bool = True
    shareable: bool = True
    """Whether a concealed state keeps no trace of the truth, and so may be sent to a bot."""
    observation_shape: tuple[int, ...] = (0,)
    pixels: bool = False
    """Whether observations are whole numbers from 0 to 255, which learners keep as bytes."""
    stacked: int = 1
    """If more, an observation's first axis holds this many frames, oldest first, at first blank."""
    tempo: float | None = None
    """Frames a second, if people play in real time. Action 0 must then do nothing."""
    max_plies: int = 10_000
    """The referee ends a game here, with the returns so far. Chance's moves count."""
    opening_plies: int = 2
    """Random plies to start from, if the game is deterministic and between opponents."""
    annotated: bool = False
    """Whether a stored game keeps its `ending`, and each move's time and evaluation."""
    legacy_views: bool = False
    """Whether keys and observations are those of runs before format 3; see `with_legacy_views`."""
    version: int = 1
    """Raised whenever a change to the rules makes old results incomparable."""
    compiled: bool = False
    list_capacity: int = 0
    """The most items that a list in a compiled state can hold, if trial games understate it."""

    # Rules

    def start(self) -> State:
        """A new state, before any move. It runs in Python even if the game is compiled."""
        raise NotImplementedError

    def set_up(self, text: str) -> State:
        """A state to start from instead, in a game that has a notation for those, such as FEN."""
        raise NotImplementedError

    def plies_before(self, start: str) -> int:
        """By the game's own numbering, those played before `set_up(start)`, or before `start()`."""
        return 0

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

    def timed_out(self, state: State) -> bool:
        """Whether a clock that no seat sees has ended the game. Learners then value the rest."""
        return False

    def can_win(self, state: State, seat: int) -> bool:
        """False if no play could let the seat win. Its opponent's flag then only draws the game."""
        return True

    def objective(self, state: State, seat: int, index: int) -> float:
        """One component of a vector return, summed so far."""
        return self.returns(state, seat)

    def observe(self, state: State, seat: int, out: Buffer) -> None:
        """Write what the seat sees to `out`: zeros, flat, in the order of `observation_shape`."""

    # What a seat knows. Searches and learners of hidden games need only `observe`; with the
    # last three they are much faster.

    def view_key(self, state: State, seat: int) -> int:
        """A hash of the seat's observation and, if it is or would be to move, its legal actions."""
        if self.observation_size == 0 and not self.secret:
            return self.key(state) & (1 << 62) - 1
        seen, key = self.observation_buffer(), stir(1, seat)
        self.observe(state, seat, np.asarray(seen))
        for i in range(self.observation_size):
            if seen[i]:
                key = stir_number(key, i, seen[i], self.legacy_views)
        if self.player(state) == seat or (self.seats == 1 and self.timed_out(state)):
            moves, choices = self.move_buffer(), 0
            for i in range(self.legal(state, moves)):
                choices ^= stir(stir(1, moves[i]), 0)  # Their order must tell nothing.
            key = stir(stir(key, choices), choices >> 32)
        return key

    def perceive(self, state: State, action: int, seat: int) -> int:
        """What a seat learns when `action` is played in a hidden game.

        That is the action itself, UNSEEN, or another number below 2**48 that stands for more.
        """
        return action if seat == self.player(state) else UNSEEN

    def commitments(self, state: State) -> int | None:
        """In a simultaneous game, how many of the last moves are still sealed, if it can tell."""
        return None

    def conceal(self, state: State, seat: int) -> None:
        """Erase all that the seat to move cannot know, so that states alike to it become equal.

        Moves that others have committed at the same time are taken back, to follow its own.
        """

    def determinize(self, state: State, seat: int, rng: Rng) -> None:
        """Fill in a concealed state at random, in a way that agrees with all the seat knows."""

    # Help for searches and learners

    def heuristic(self, state: State, seat: int) -> float:
        """An estimate of the seat's final return in an unfinished game."""
        return self.returns(state, seat)

    def random_action(self, state: State, rng: Rng) -> int:
        """A uniformly random legal action, or an outcome of chance by its probability."""
        if self.continuous:
            return below(rng, self.actions)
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

    def playout_action(self, state: State, rng: Rng) -> int:
        """A random action for a playout, which may leave out those that are plainly foolish."""
        return self.random_action(state, rng)

    def playout(self, state: State, rng: Rng, plies: int) -> None:
        """Play on at random for at most `plies`. Afterwards only the returns are read."""
        while plies > 0 and self.player(state) != OVER:
            self.apply(state, self.playout_action(state, rng))
            plies -= 1

    def holds(self, state: State, seat: int, action: int) -> bool:
        """Whether the seat has made this move, if that can be read from the end of a `playout`."""
        return False

    def macro(self, state: State, index: int, step: int) -> int:
        """The next action of a macro that has made `step` moves, or -1 if it has ended."""
        return -1

    def symmetries(self) -> list[Symmetry]:
        """All but the identity. Learners see each position in every one of these forms."""
        return []

    def vectorised(self, size: int) -> Any:
        """A `Batch` for learners, if the game's library can step many games faster than we do."""
        return None

    # Memory. For a compiled game the compiler supplies these four, without allocating.

    def copy(self, state: State) -> State:
        twin: State = pickle.loads(pickle.dumps(state))
        return twin

    def key(self, state: State) -> int:
        """A hash that tells states apart. A compiled game's own is compiled too."""
        if not self.compiled:
            return digest(pickle.dumps(state))
        from arena.games.jit.layout import Layout  # It imports this module.

        layout = Layout.of(self)
        return hash_words(layout.pack(state)[layout.keyed].tolist())

    def move_buffer(self) -> Buffer:
        return [0] * self.actions

    def observation_buffer(self) -> Buffer:
        return np.zeros(self.observation_size, np.float32).data

    # Notation and drawing

    def action_name(self, action: int) -> str:
        """The usual notation of an action."""
        return str(action)

    def move_text(self, state: State, action: int) -> str:
        """The notation of an action, for games where it depends on the position."""
        return self.action_name(action)

    def spelling(self, state: State, action: int) -> int:
        """A number from which `spelled` gives `move_text`, so that compiled code can transcribe."""
        return action

    def spelled(self, code: int) -> str:
        return self.action_name(code)

    def meanings(self, state: State, text: str) -> list[int] | None:
        """The legal actions that `text` could mean, or None to match it with their notation."""
        return None

    def ending(self, state: State) -> str:
        """How the rules ended the game, such as "checkmate", if there is more to say than that."""
        return ""

    def text(self, state: State, seat: int) -> str:
        """The position as the seat sees it."""
        return "" if self.secret else str(state)

    # What follows from the traits

    @cached_property
    def memo(self) -> dict[object, Any]:
        """Slow work on this game that is kept for as long as the game is, such as compiled code."""
        return {}

    @property
    def rebuild(self) -> "Callable[[], Game[Any]] | None":
        """Builds the game in another process, if it came from a spec."""
        return self.memo.get("rebuild")

    def with_legacy_views(self) -> Self:
        """The game as the tables and nets of an older run see it, which must play as they did."""
        if not self.legacy_views and "legacy" not in self.memo:
            twin = self.memo["legacy"] = copy.copy(self)
            twin.legacy_views = True
            twin.memo = {"rebuild": self.rebuild and partial(_with_legacy_views, self.rebuild)}
        return self.memo.get("legacy", self)  # type: ignore[no-any-return]

    @property
    def continuous(self) -> bool:
        return bool(self.action_bounds)

    @property
    def mask_width(self) -> int:
        """The actions, or the numbers in the longest continuous one."""
        return max((bounds.low.size for bounds in self.action_bounds), default=self.actions)

    @cached_property
    def team_of(self) -> tuple[int, ...]:
        return tuple(self.teams) or tuple(range(self.seats))

    @property
    def sides(self) -> int:
        """The number of teams: 1 for solo and cooperative games."""
        return max(self.team_of) + 1

    @property
    def has_partners(self) -> bool:
        return self.sides < self.seats

    @property
    def observation_size(self) -> int:
        return math.prod(self.observation_shape)

    @property
    def scored(self) -> bool:
        """Whether the margin matters, and not just who wins."""
        return self.sides == 1 or tuple(self.return_range) not in ((-1, 1), (0, 1))

    def defines(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Game, method)

    @property
    def private_luck(self) -> bool:
        """Whether play draws on a generator in the state, whose copies would foresee it."""
        return self.defines("seed")

    @property
    def deterministic(self) -> bool:
        return not self.chance and not self.private_luck

    @property
    def opacity(self) -> str | None:
        """Why nobody can look ahead in this game, or None if one can."""
        if self.continuous:
            return "has continuous actions"
        if self.private_luck:
            return "keeps its future luck in its state"
        return None if self.copyable else "cannot be copied"

    @property
    def secret(self) -> bool:
        """Whether the seats see less than all moves."""
        return self.hidden or self.simultaneous

    @property
    def invites_bluffs(self) -> bool:
        """Whether opponents take turns with secrets, so that any fixed play can be exploited."""
        return self.hidden and not self.simultaneous and self.sides > 1

    @property
    def blindness(self) -> str | None:
        """Why a seat's views cannot be told apart, or None if they can."""
        told = self.observation_size or self.defines("view_key") or not self.secret
        return None if told else "does not define `observe`, which says what a seat knows"

    @property
    def secrecy(self) -> str | None:
        """Why no agent may be handed the true state, or None if any may."""
        if self.simultaneous:
            return "has simultaneous moves"
        return "has hidden information" if self.hidden else self.opacity


def _with_legacy_views(build: Callable[[], Game[Any]]) -> Game[Any]:
    return build().with_legacy_views()


def compiled(cls: GameClass) -> GameClass:
    """Compile the rules of a game and of its subclasses, and every search over them."""
    cls.compiled = True
    return cls
