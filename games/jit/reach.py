"""Finds all the code and constants that compiled code can reach.

Numba's cache watches one file only. A digest of what is reached, wherever it was defined, makes
any edit that matters compile anew, and lets helper functions go without a decorator.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from arena.games.game import Game

_KNOWN_TO_NUMBA = sys.stdlib_module_names - {"__main__"} | {"numba", "numpy", "scipy"}
_SUPPLIED = "copy", "move_buffer", "observation_buffer"


class Reach:
    """What the given functions use, through globals, closures, modules and the game."""

    def __init__(self, game: Game[Any] | None, roots: Iterable[FunctionType]) -> None:
        self.functions: set[FunctionType] = set()
        self._game = game
        self._hash = hashlib.sha256()
        for root in roots:
            self._value(root, ())

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def _function(self, function: FunctionType) -> None:
        if function in self.functions:
            return
        self.functions.add(function)
        codes = list(_nested(function.__code__))
        names = [name for code in codes for name in code.co_names]
        for code in codes:
            constants = [c for c in code.co_consts if not isinstance(c, CodeType | frozenset)]
            sets = [sorted(map(repr, c)) for c in code.co_consts if isinstance(c, frozenset)]
            self._note(code.co_code, code.co_names, code.co_varnames, constants, sets)
        self._value(function.__defaults__, ())
        for cell in function.__closure__ or ():
            self._value(cell.cell_contents, names)
        for name in names:
            if name in function.__globals__:
                self._value(function.__globals__[name], names)
            self._attribute(name)

    def _attribute(self, name: str) -> None:
        value = getattr(self._game, name, None)
        if not inspect.ismethod(value):
            self._value(value, ())
        elif name not in _SUPPLIED and value.__func__ is not Game.key:
            self._value(value.__func__, ())

    def _value(self, value: object, names: Iterable[str]) -> None:
        if isinstance(value, ModuleType):
            self._note(value.__name__)
            if _is_ours_to_compile(value.__name__):
                for name in names:
                    others = [other for other in names if other != name]
                    self._value(getattr(value, name, None), others)
        elif isinstance(value, FunctionType):
            self._note(value.__qualname__)
            if _is_ours_to_compile(value.__module__):
                self._function(value)
        elif isinstance(getattr(value, "py_func", None), FunctionType):  # Already jitted.
            self._function(value.py_func)  # type: ignore[attr-defined]
        elif isinstance(value, tuple):
            self._note(type(value).__name__, getattr(value, "_fields", len(value)))
            for item in value:
                self._value(item, ())
        elif isinstance(value, type):
            constants = {k: v for k, v in vars(value).items() if isinstance(v, int | float)}
            self._note(value.__qualname__, getattr(value, "_fields", ()), constants)
        else:
            try:
                self._hash.update(pickle.dumps(value))
            except (pickle.PicklingError, TypeError, AttributeError):
                self._note(type(value).__qualname__)  # Nor could Numba make it a constant.

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _is_ours_to_compile(module: str) -> bool:
    return module.partition(".")[0] not in _KNOWN_TO_NUMBA
