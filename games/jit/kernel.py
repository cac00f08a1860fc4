"""Kernels: functions over many states that run compiled or interpreted, as the game does."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property
from types import FunctionType
from typing import Any, Concatenate, Generic, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from arena.games.game import Game
from arena.games.jit.kinds import WORD
from arena.games.jit.layout import Layout

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Columns = TypeVar("Columns")
Function = TypeVar("Function", bound=Callable[..., Any])
Slots: TypeAlias = Any
"""Inside a kernel, the `States` that it was given: `states[i]` is a state."""


class States:
    """Numbered slots for states: packed words for a compiled game, otherwise a list."""

    def __init__(self, game: Game[Any], count: int) -> None:
        self._layout = Layout.of(game) if game.compiled else None
        self._game = game
        self.slots: Any = [None] * count
        if self._layout:
            self.slots = np.zeros((count, self._layout.size // WORD), np.int64)
            self._start = self._layout.pack(game.start())

    def restart(self, slots: NDArray[np.int64]) -> None:
        if self._layout:
            self.slots[slots] = self._start
        else:
            for slot in slots:
                self.slots[slot] = self._game.start()

    def take(self, source: "States", slots: NDArray[np.int64]) -> None:
        """Fill the first slots with copies of these."""
        if self._layout:
            self.slots[: len(slots)] = source.slots[slots]
        else:
            self.slots[: len(slots)] = [self._game.copy(source.slots[slot]) for slot in slots]

    def __getitem__(self, slot: int) -> Any:
        """The state as a Python object, to be read and not changed."""
        return self._layout.unpack(self.slots[slot]) if self._layout else self.slots[slot]

    def __setitem__(self, slot: int, state: Any) -> None:
        self.slots[slot] = self._layout.pack(state) if self._layout else state


class Kernel(Generic[Arguments, Result]):
    """Decorates `function(game, states, ...)`; the rest are numbers, arrays or tuples of them."""

    def __init__(self, function: Callable[Concatenate[Any, Slots, Arguments], Result]) -> None:
        self.function: Callable[..., Result] = function
        self._tag: Hashable = None
        self._variants: dict[Hashable, Kernel[Arguments, Result]] = {}

    def variant(self, tag: Hashable) -> "Kernel[Arguments, Result]":
        """For calls in which other arguments are None, which is settled when compiling."""
        if tag not in self._variants:
            self._variants[tag] = Kernel(self.function)
            self._variants[tag]._tag = tag
        return self._variants[tag]

    def __call__(
        self, game: Game[Any], states: States, *args: Arguments.args, **_: Arguments.kwargs
    ) -> Result:
        if not game.compiled:
            return self.function(game, states.slots, *_views(args))
        return self._specialised(game)(states.slots, *args)  # type: ignore[no-any-return]

    def compile(self, game: Game[Any], *args: Arguments.args, **_: Arguments.kwargs) -> None:
        """For arguments like these, without running it."""
        self._specialised(game).compile(np.zeros((1, 1), np.int64), *args)

    def _specialised(self, game: Game[Any]) -> Any:
        if self not in game.memo:
            from arena.games.jit.backend import cpu  # Numba takes a third of a second to import.

            assert isinstance(self.function, FunctionType)
            game.memo[self] = cpu.Specialised(self.function, game, self._tag)
        return game.memo[self]

    def on_gpu(self, game: Game[Any], words: Any, *args: Any) -> Callable[..., None]:
        """For a kernel that takes the start and end of a range next: a launcher over tensors."""
        from arena.games.jit.backend import cuda

        assert isinstance(self.function, FunctionType)
        return cuda.launcher(self.function, game, words, args)


class Routine(Generic[Arguments, Result]):
    """Decorates a function of numbers and arrays alone, which is compiled when called."""

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self._function = function

    @cached_property
    def _compiled(self) -> Callable[..., Result]:
        from arena.games.jit.backend import cpu

        assert isinstance(self._function, FunctionType)
        return cpu.compile_routine(self._function)

    def __call__(self, *args: Arguments.args, **_: Arguments.kwargs) -> Result:
        return self._compiled(*args)

    def interpreted(self, *args: Arguments.args, **_: Arguments.kwargs) -> Result:
        """For work too small to be worth loading the compiler."""
        return self._function(*_views(args))  # type: ignore[call-arg]


def outlined(function: Function) -> Function:
    """Marks a large function that is called from several places, and would be slow to inline."""
    function.is_outlined = True  # type: ignore[attr-defined]
    return function


def among(items: Any, item: int) -> bool:
    """Numba's own `in` would import SciPy wherever the stored code is loaded."""
    return item in items


def columns(table: type[Columns], length: int, kinds: Mapping[str, type]) -> Columns:
    """A named tuple of zeroed arrays, which are integers unless `kinds` says otherwise."""
    names: tuple[str, ...] = table._fields  # type: ignore[attr-defined]
    return table(*(np.zeros(length, kinds.get(name, np.int64)) for name in names))


def _views(values: tuple[Any, ...]) -> Iterator[Any]:
    """Memoryviews index several times faster than arrays, and give Python's own numbers."""
    for value in values:
        if isinstance(value, np.ndarray):
            yield value.data
        elif hasattr(value, "_make"):
            yield value._make(_views(value))
        else:
            yield value
