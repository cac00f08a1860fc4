"""How a compiled game's state lies in memory, so that batches can hold it as plain words."""

import ast
import contextlib
import io
import pickle
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.games.errors import RulesError
from arena.games.game import CHANCE, OVER, RULES, Game
from arena.games.jit import cache
from arena.games.jit.bits import Bits
from arena.games.jit.inference import Room, flaw, kind_of, merged, settled
from arena.games.jit.kinds import WORD, Array, Bitboard, Kind, List, Number, Record, Tuple, Unfit
from arena.games.jit.reach import Reach, is_users
from arena.games.jit.source import Problem, RefusalError, definition, lines, may_resize
from arena.games.rng import streams

OWN_SOURCE = cache.digest(*(p.read_bytes() for p in sorted(Path(__file__).parent.rglob("*.py"))))
"""Any change to the compiler outdates all that it has stored."""

_TRIAL_GAMES, _TRIAL_PLIES = 50, 2000
_GROWTH, _SPARE = 4, 2
_LARGEST = 2**20
"""In bytes. Copies of a state lie on the stack."""


class Layout:
    """Our games' states keep the form that they start with. Users' are watched in trial games."""

    def __init__(self, game: Game[Any]) -> None:
        self.bit_words = max(1, -(-_widest(tuple(vars(game).values())) // 64))
        self.is_users = is_users(type(game))
        first = game.start()
        rules = [getattr(type(game), name) for name in [*RULES, *["key"] * game.defines("key")]]
        self.reach = Reach(game, [*rules, *[first] * self.is_users])
        traits = [getattr(game, name) for name in Game.__annotations__]  # Kernels read these too.
        self.digest = cache.digest(OWN_SOURCE, self.reach.digest, traits, self.bit_words)
        """Of all that decides what the compiled rules are."""
        if self.is_users:
            for function in filter(is_users, self.reach.functions):
                lines(function)
            self.kind = self._remembered(game)
        else:
            fields = Tuple(tuple(map(self._kind_of_ours, vars(first).values())))
            self.kind = Record(type(first), tuple(vars(first)), fields)
            self.digest = cache.digest(self.digest, self.kind)
        self.size = self.kind.size
        self.problems = list(_problems(game, self.kind))
        self.keyed = np.arange(self.size // WORD)
        """The words that a state's key is made of."""
        if game.legacy_views:
            self.keyed = np.array(list(_words_of_items(self.kind, first, 0)))

    @classmethod
    def of(cls, game: Game[Any]) -> "Layout":
        if cls not in game.memo:
            game.memo[cls] = cls(game)
        return game.memo[cls]  # type: ignore[no-any-return]

    def pack(self, state: Any) -> NDArray[np.int64]:
        if self.problems:
            raise RefusalError.of("the state cannot be compiled:", self.problems)
        return np.frombuffer(bytearray(self.kind.pack(state)), np.int64)

    def unpack(self, words: NDArray[np.int64]) -> Any:
        return self.kind.unpack(words.tobytes(), 0)

    def _kind_of_ours(self, value: Any) -> Kind:
        if not isinstance(value, list):
            return kind_of(value, self.bit_words)
        array = np.asarray(value)
        item = Bitboard(self.bit_words) if isinstance(value[0], Bits) else Number(array.dtype.name)
        return Array(item, array.shape, is_list=True)

    def _remembered(self, game: Game[Any]) -> Record:
        """The user's classes are stored by their place, since their module's name changes."""
        classes, name = list(self.reach.classes), f"layout_{self.digest}"

        class Writer(pickle.Pickler):
            def persistent_id(self, value: Any) -> int | None:
                return (
                    classes.index(value) if isinstance(value, type) and value in classes else None
                )

        class Reader(pickle.Unpickler):
            def persistent_load(self, index: int) -> type:
                return classes[index]

        if stored := cache.read(name):
            return Reader(io.BytesIO(stored)).load()  # type: ignore[no-any-return]
        kind = self._inferred(game)
        with contextlib.suppress(pickle.PicklingError, AttributeError):
            Writer(file := io.BytesIO()).dump(kind)
            cache.write(name, file.getvalue())
        return kind

    def _inferred(self, game: Game[Any]) -> Record:
        seen = merged(kind_of(state, self.bit_words) for state in _trial_states(game))
        if not isinstance(seen, Record):
            advice = (
                "the state of a compiled game must be an object with attributes; write "
                "`SimpleNamespace(board=..., turn=0)`, or use a dataclass"
            )
            raise RefusalError.of("the state cannot be compiled:", [_in_start(game, "", advice)])
        spare = _SPARE * any(map(may_resize, filter(is_users, self.reach.functions)))
        strings = tuple(text for text in self.reach.strings if len(text) <= 20)
        kind = settled(seen, Room(strings, spare, _GROWTH, game.list_capacity))
        assert isinstance(kind, Record)
        if kind.size > _LARGEST:
            raise RulesError(
                f"the state takes {kind.size:,} bytes, and a compiled one at most {_LARGEST:,}; "
                "keep what never changes on the game, or use NumPy arrays of small numbers"
            )
        fields = [Unfit(why) if (why := flaw(item)) else item for item in kind.fields.items]
        return Record(kind.cls, kind.names, Tuple(tuple(fields)))


def _trial_states(game: Game[Any]) -> Iterator[Any]:
    """The same on every machine, so that all lay the state out alike."""
    rng, left = streams(0).data, _TRIAL_PLIES
    for seed in range(_TRIAL_GAMES):
        yield (state := game.start())
        game.seed(state, seed)
        for _ in range(min(left, game.max_plies)):
            if (seat := game.player(state)) == OVER:
                break
            if seat != CHANCE and game.defines("conceal"):
                game.conceal(world := game.copy(state), seat)
                yield world
                game.determinize(world, seat, rng)
                yield world
            game.apply(state, game.random_action(state, rng))
            yield state
            left -= 1


def _problems(game: Game[Any], state: Record) -> Iterator[Problem]:
    for name, kind in zip(state.names, state.fields.items, strict=True):
        if isinstance(kind, Unfit):
            yield _in_start(game, name, f"`state.{name}` {kind.reason}")


def _in_start(game: Game[Any], field: str, message: str) -> Problem:
    """At the line of `start` that sets the field."""
    start = type(game).start
    assert isinstance(start, FunctionType)
    nodes: Any = ast.walk(definition(start) or ast.Pass())
    found = (
        n.lineno for n in nodes if field in (getattr(n, "arg", None), getattr(n, "attr", None))
    )
    return Problem.at(start, next(found, None), message)


def _words_of_items(kind: Kind, value: Any, at: int) -> Iterator[int]:
    """Older runs' keys were made when a list had no length and no spare room."""
    match kind:
        case Record():
            for name in kind.names:
                item, offset = kind.place(name)
                yield from _words_of_items(item, getattr(value, name), at + offset)
        case List():
            for index, each in enumerate(value):
                yield from _words_of_items(kind.item, each, at + WORD + index * kind.item.size)
        case _:
            yield from range(at // WORD, (at + kind.size) // WORD)


def _widest(constant: object) -> int:
    if isinstance(constant, tuple):
        return max(map(_widest, constant), default=0)
    return constant.bit_length() if isinstance(constant, Bits) else 0
