"""OpenSpiel's games. It checks few things and aborts on some, so nothing reaches it unchecked."""

import functools
import math
import os
import re
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any, Self

import numpy as np
import pyspiel
from open_spiel.python.observation import make_observation  # type: ignore[import-untyped]

from arena.games.errors import InputError, summary, unknown
from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.memory import limit_memory
from arena.games.position import Position, observation
from arena.games.process import Child, ChildDiedError
from arena.games.rng import Rng, below, digest, streams, uniform
from arena.games.specs import Parameter

NATIVE = pyspiel.Game
_TYPE = pyspiel.GameType
_SEATS = {int(pyspiel.PlayerId.CHANCE): CHANCE, int(pyspiel.PlayerId.TERMINAL): OVER}
_PARTNERSHIPS = {"bridge", "euchre", "spades", "tiny_bridge_4p"}
_UNLIKE_ROLES = {"sheriff"}
_RESAMPLINGS = dict.fromkeys(
    ("bargaining", "euchre", "kuhn_poker", "leduc_poker", "oh_hell", "universal_poker"), 1
) | {"gin_rummy": 60}
"""Games whose `resample_from_infostate` is sound, and how many calls forget the true state.

Gin rummy's shuffles the cards from their true order, which fades within about ten calls, and it
keeps the true history.
"""
_SECRET_TEXT = {
    "dark_chess": (re.compile(r" \d+(?= \d+$)"), " -"),  # The clock that a pawn's move resets.
    "go_fish": (re.compile(r"asked -3 for \d+ \w+ 1"), "drew"),  # The rank of a drawn card.
    "repeated_leduc_poker": (re.compile(r"^Cards .*\n(?=(?s:.*)Fold)", re.MULTILINE), ""),
}
"""What some games' strings give away, and what stands in its place."""
_SECRET_TENSORS = "repetitions", "irreversible_move_counter"
"""The parts of dark chess's and kriegspiel's tensors that follow from the other seat's moves."""
_TRIAL_SECONDS = 20
_TRIAL_PLIES = 300
_TRIAL_BYTES = 4 << 30


class OpenSpiel(Game[Any]):
    """A game of turns. The state is OpenSpiel's own."""

    opening_plies = 4

    def __init__(self, game: Any) -> None:
        kind = game.get_type()
        self._game, self._kind, self._name = game, kind, _unwrapped(game).get_type().short_name
        self.seats = game.num_players()
        self.actions = max(game.num_distinct_actions(), game.max_chance_outcomes())
        self.return_range = (game.min_utility(), game.max_utility())
        if kind.short_name == "2048":  # A game that wins can score more than it declares.
            self.return_range = (0.0, math.inf)
        self.chance = kind.chance_mode != _TYPE.ChanceMode.DETERMINISTIC
        self.hidden = _hides(kind)
        self.unlike_roles = kind.short_name in _UNLIKE_ROLES
        if kind.short_name in _PARTNERSHIPS:
            self.teams = (0, 1, 0, 1)
        if kind.utility == _TYPE.Utility.IDENTICAL:
            self.teams = (0,) * self.seats
        # Some games understate their length, and none counts chance's moves in it.
        self.max_plies = min(100_000, 1000 + 4 * self.seats * game.max_game_length())
        self._choose_tensor()

    def _choose_tensor(self) -> None:
        """With secrets, the past matters, and an information state recalls it."""
        game, kind, self._tensor = self._game, self._kind, None
        recalls = self.hidden and kind.provides_information_state_tensor and not self.legacy_views
        self._secrets = [] if self.legacy_views else _secret_places(game)
        if kind.provides_observation_tensor and not recalls:
            self._tensor = pyspiel.State.observation_tensor
            self.observation_shape = tuple(game.observation_tensor_shape())
        elif kind.provides_information_state_tensor:
            self._tensor = pyspiel.State.information_state_tensor
            self.observation_shape = tuple(game.information_state_tensor_shape())

    def with_legacy_views(self) -> Self:
        twin = super().with_legacy_views()
        twin._choose_tensor()
        return twin

    def native(self, state: Any) -> Any:
        return state

    def start(self) -> Any:
        return self._game.new_initial_state()

    def player(self, state: Any) -> int:
        seat: int = state.current_player()
        return seat if seat >= 0 else _SEATS[seat]

    def choices(self, state: Any) -> list[int]:
        return state.legal_actions()  # type: ignore[no-any-return]

    def legal(self, state: Any, out: Buffer) -> int:
        out[:] = self.choices(state)
        return len(out)

    def probability(self, state: Any, action: int) -> float:
        return float(dict(self.native(state).chance_outcomes())[action])

    def apply(self, state: Any, action: int) -> None:
        state.apply_action(action)

    def returns(self, state: Any, seat: int) -> float:
        return self.native(state).returns()[seat]  # type: ignore[no-any-return]

    def observe(self, state: Any, seat: int, out: Buffer) -> None:
        if self._tensor:
            np.asarray(out)[:] = self._tensor(self.native(state), seat)
        for place in self._secrets[seat] if self._secrets else ():
            out[place] = 0

    def view_key(self, state: Any, seat: int) -> int:
        moves = self.choices(state) if self.player(state) == seat else None
        facts = repr((seat, self.text(state, seat), moves)).encode()
        if moves and not self._text_tells_all:
            facts += observation(self, state, seat).tobytes()
        return digest(facts) >> 1

    @property
    def _text_tells_all(self) -> bool:
        """An information state's string does, except that Go Fish's forgets."""
        recalls = self.secret and self._kind.provides_information_state_string
        return self.legacy_views or bool(recalls and self._name != "go_fish")

    def random_action(self, state: Any, rng: Rng) -> int:
        if self.chance and self.player(state) == CHANCE:
            left = uniform(rng)
            for action, probability in self.native(state).chance_outcomes():  # noqa: B007
                left -= probability
                if left < 0:
                    break
            return action  # type: ignore[no-any-return]
        choices = self.choices(state)
        return choices[below(rng, len(choices))]

    def copy(self, state: Any) -> Any:
        return state.clone()

    def key(self, state: Any) -> int:
        facts = state.current_player(), state.move_number(), state.returns(), str(state)
        return digest(repr(facts).encode())

    def move_buffer(self) -> Buffer:
        return []

    def move_text(self, state: Any, action: int) -> str:
        seat = self.player(state)
        mover = int(pyspiel.PlayerId.CHANCE) if seat == CHANCE else seat
        return str(self.native(state).action_to_string(mover, action))

    def text(self, state: Any, seat: int) -> str:
        # Never `str(state)`, which shows hidden cards; and some observations show too much.
        kind, native = self._kind, self.native(state)
        if kind.provides_information_state_string and (
            self.secrecy or not kind.provides_observation_string
        ):
            text = str(native.information_state_string(seat))
        else:
            text = str(native.observation_string(seat))
        if self._name in _SECRET_TEXT and not self.legacy_views:
            secret, stand_in = _SECRET_TEXT[self._name]
            return secret.sub(stand_in, text)
        return text


@dataclass
class Held:
    native: Any
    committed: dict[int, int] = field(default_factory=dict)
    """The actions chosen so far, when all seats move at once."""
    first: int = 0
    """The seat that commits first."""


class HeldOpenSpiel(OpenSpiel):
    """A game whose state needs more than OpenSpiel keeps: seats commit their moves in turn."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self.simultaneous = self._kind.dynamics == _TYPE.Dynamics.SIMULTANEOUS

    def native(self, state: Held) -> Any:
        return state.native

    def start(self) -> Held:
        return Held(super().start())

    def player(self, state: Held) -> int:
        if self.simultaneous and state.native.is_simultaneous_node():
            return (state.first + len(state.committed)) % self.seats
        return super().player(state.native)

    def choices(self, state: Held) -> list[int]:
        if self.simultaneous and state.native.is_simultaneous_node():
            return state.native.legal_actions(self.player(state)) or [0]  # 0 if it sits out.
        return super().choices(state.native)

    def apply(self, state: Held, action: int) -> None:
        if not self.simultaneous or not state.native.is_simultaneous_node():
            state.native.apply_action(action)
            return
        state.committed[self.player(state)] = action
        if len(state.committed) == self.seats:
            state.native.apply_actions([state.committed[seat] for seat in range(self.seats)])
            state.committed, state.first = {}, 0

    def copy(self, state: Held) -> Held:
        return Held(state.native.clone(), state.committed.copy(), state.first)

    def key(self, state: Held) -> int:
        return digest(repr((super().key(state.native), state.committed)).encode())


class SimultaneousOpenSpiel(HeldOpenSpiel):
    """A game that hides nothing but the moves being chosen."""

    def commitments(self, state: Held) -> int:
        return len(state.committed)

    def conceal(self, state: Held, seat: int) -> None:
        state.committed, state.first = {}, seat

    def determinize(self, state: Held, seat: int, rng: Rng) -> None:
        """With the others' moves taken back, nothing is left to guess."""


class ResampledOpenSpiel(HeldOpenSpiel):
    """A game of which OpenSpiel samples worlds. One fixed sample stands for the concealed state."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self._resamplings = _RESAMPLINGS[self._kind.short_name]
        self.shareable = self._resamplings == 1

    def conceal(self, state: Held, seat: int) -> None:
        rng = streams(0).data
        for _ in range(self._resamplings):
            self.determinize(state, seat, rng)

    def determinize(self, state: Held, seat: int, rng: Rng) -> None:
        state.native = state.native.resample_from_infostate(seat, lambda: uniform(rng))


class SelfSeededOpenSpiel(HeldOpenSpiel):
    """A game that draws from a generator of its own, so that each match needs a new one."""

    copyable = False

    def seed(self, state: Held, seed: int) -> None:
        parameters = self._game.get_parameters() | {"rng_seed": seed % 2**31}
        state.native = pyspiel.load_game(self._kind.short_name, parameters).new_initial_state()


def _hides(kind: Any) -> bool:
    """Whether more is hidden than the moves being chosen at once."""
    one_shot = kind.information == _TYPE.Information.ONE_SHOT
    if one_shot and kind.dynamics == _TYPE.Dynamics.SIMULTANEOUS:
        return False
    return bool(kind.information != _TYPE.Information.PERFECT_INFORMATION)


def _unwrapped(game: Any) -> Any:
    """The game inside any wrappers, such as misere."""
    if not isinstance(inner := game.get_parameters().get("game"), dict):
        return game
    return _unwrapped(pyspiel.load_game(inner.pop("name"), inner))


def _secret_places(game: Any) -> list[list[int]]:
    """For each seat, where the tensor tells what its text does not, counted from the end.

    A wrapper may put numbers of its own first.
    """
    game = _unwrapped(game)
    name = game.get_type().short_name
    if name == "phantom_go":  # It begins with each seat's number of stones.
        return [[other - game.observation_tensor_size()] for other in (1, 0)]
    if name not in ("dark_chess", "kriegspiel"):
        return []
    places, first = list[int](), -game.observation_tensor_size()
    for part, tensor in make_observation(game).dict.items():
        if part.endswith(_SECRET_TENSORS):
            places += range(first, first + tensor.size)
        first += tensor.size
    return [places, places]


def load(name: str, options: dict[str, Any]) -> OpenSpiel:
    if "game" in options:  # Wrappers such as misere take another game, as "hex(board_size=5)".
        options = options | {"game": pyspiel.game_parameters_from_string(options["game"])}
    return adapt(pyspiel.load_game(name, options))


def adapt(game: Any) -> OpenSpiel:
    kind = game.get_type()
    if kind.chance_mode == _TYPE.ChanceMode.SAMPLED_STOCHASTIC:
        return SelfSeededOpenSpiel(game)
    if kind.dynamics == _TYPE.Dynamics.SIMULTANEOUS:
        return HeldOpenSpiel(game) if _hides(kind) else SimultaneousOpenSpiel(game)
    return ResampledOpenSpiel(game) if kind.short_name in _RESAMPLINGS else OpenSpiel(game)


@functools.cache
def catalogue() -> dict[str, Any]:
    """The types of the games that seats can play."""
    return {
        kind.short_name: kind
        for kind in pyspiel.registered_games()
        if kind.dynamics != _TYPE.Dynamics.MEAN_FIELD and kind.short_name != "crossword"
    }


def parameters(name: str) -> list[Parameter]:
    kinds = catalogue()
    if name in pyspiel.registered_names() and name not in kinds:
        raise InputError(f"openspiel/{name} has no list of actions for each seat to choose from")
    if name not in kinds:
        raise unknown("game", f"openspiel/{name}", (f"openspiel/{known}" for known in kinds))
    return [
        Parameter(key, type(default) if isinstance(default, int | float) else str, default)
        for key, default in kinds[name].parameter_specification.items()
    ]


def needs_options(name: str) -> bool:
    return name in catalogue() and not catalogue()[name].default_loadable


def try_out(name: str, options: dict[str, Any]) -> None:
    """Load and play the game in a process that OpenSpiel is free to abort."""
    if not options and not needs_options(name):
        return
    child = Child(_trial)
    try:
        child.send((name, options))
        problem = child.receive(_TRIAL_SECONDS)
    except ChildDiedError as death:
        problem = f"it ends the process ({death})"
    except TimeoutError:
        problem = f"it does not answer within {_TRIAL_SECONDS} s"
    finally:
        child.kill()
    if problem:
        given = ", ".join(f"{key}={value}" for key, value in options.items()) or "no options"
        raise InputError(f"OpenSpiel cannot play {name} with {given}: {problem}")


def _trial(connection: Connection) -> None:
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    name, options = connection.recv()
    limit_memory(_TRIAL_BYTES)
    try:
        game, rng = load(name, options), streams(0).data
        for _ in range(3):
            position = Position(game)
            while not position.is_over and len(position.history) < _TRIAL_PLIES:
                action = game.random_action(position.state, rng)
                position.move_text(action)
                position.play(action)
            position.text(0)
    except Exception as error:
        connection.send(summary(error))
    else:
        connection.send(None)
