"""Finds all the code and constants that compiled code can reach.

Numba's cache watches one file only. A digest of what is reached, wherever it was defined, makes
any edit that matters compile anew, and no other: it has no comments, line numbers or file names.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import cached_property
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from arena.games.game import Game

_LIBRARIES = sys.stdlib_module_names - {"__main__"} | {"numba", "numpy", "scipy"}
_SUPPLIED = "copy", "move_buffer", "observation_buffer"


class Reach:
    """What the roots use, through globals, closures, modules, classes and the game."""

    def __init__(self, game: Game[Any] | None, roots: Iterable[object]) -> None:
        self.functions: dict[FunctionType, None] = {}
        self.classes: dict[type, None] = {}
        self.names: dict[str, None] = {}
        """Of all globals and attributes that the functions mention."""
        self.strings: dict[str, None] = {}
        self._game = game
        self._objects: dict[int, tuple[int, object]] = {}
        self._hash = hashlib.sha256()
        for root in roots:
            self._value(root)

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def _function(self, function: FunctionType) -> None:
        if function in self.functions:
            self._note(list(self.functions).index(function))
            return
        self.functions[function] = None
        codes = list(nested(function.__code__))
        names = [name for code in codes for name in code.co_names]
        for code in codes:
            self._note(code.co_code, code.co_names, code.co_varnames, code.co_argcount)
            for constant in code.co_consts:
                is_idle = isinstance(constant, CodeType) or constant is function.__doc__
                self._value(None if is_idle else constant)
        self._value((function.__defaults__, function.__kwdefaults__))
        for cell in function.__closure__ or ():
            self._value(cell.cell_contents, names)
        for name in names:
            if name in function.__globals__:
                self._value(function.__globals__[name], names)
            if name not in self.names:
                self._name(name)

    def _name(self, name: str) -> None:
        """Anything that has been reached may be asked for an attribute of this name."""
        self.names[name] = None
        for cls in list(self.classes):
            self._value(vars(cls).get(name))
        value = getattr(self._game, name, None)
        if not inspect.ismethod(value):
            self._value(value)
        elif name not in _SUPPLIED and value.__func__ is not Game.key:
            self._value(value.__func__)
        if name == "super":
            self._value(type(self._game))

    def _class(self, cls: type) -> None:
        self._note(cls.__qualname__, getattr(cls, "_fields", ()))
        for base in cls.__mro__:
            if base not in self.classes and base is not Game and not is_library(base.__module__):
                self.classes[base] = None
                if issubclass(base, Enum):
                    self._value([attributes(member) for member in base])
                for name in [name for name in self.names if name in vars(base)]:
                    self._value(vars(base)[name])

    def _value(self, value: Any, names: Iterable[str] = ()) -> None:
        match value:
            case Enum():
                self._note(value.name)
                self._class(type(value))
            case str():
                self._note(value)
                self.strings[value] = None
            case None | int() | float():
                self._note(type(value).__name__, value)
            case ModuleType():
                self._note(is_library(value.__name__) and value.__name__)
                for name in () if is_library(value.__name__) else names:
                    others = [other for other in names if other != name]
                    self._value(getattr(value, name, None), others)
            case FunctionType() if is_library(value.__module__):
                self._note(value.__module__, value.__qualname__)
            case FunctionType():
                self._function(value)
            case staticmethod() | classmethod():
                self._value((type(value).__name__, value.__func__))
            case property():
                self._value(("property", value.fget))
            case cached_property():
                self._value(("property", value.func))
            case type():
                self._class(value)
            case set() | frozenset():
                self._note("set")
                self._value(sorted(value, key=repr))
            case tuple() | list() | dict():
                self._class(type(value))
                self._note(len(value))
                if self._is_new(value):
                    for item in value.items() if isinstance(value, dict) else value:
                        self._value(item)
            case _ if isinstance(getattr(value, "py_func", None), FunctionType):  # Already jitted.
                self._function(value.py_func)
            case _ if isinstance(value, SimpleNamespace) or not is_library(type(value).__module__):
                self._class(type(value))
                if value is not self._game and self._is_new(value):
                    self._value(attributes(value))
            case _:
                try:
                    self._hash.update(pickle.dumps(value))
                except (pickle.PicklingError, TypeError, AttributeError):
                    self._note(type(value).__qualname__)  # Nor could it be made a constant.

    def _is_new(self, value: object) -> bool:
        """Lists and objects may hold themselves."""
        if isinstance(value, tuple):
            return True
        is_new = id(value) not in self._objects
        self._note(self._objects.setdefault(id(value), (len(self._objects), value))[0])
        return is_new

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def attributes(value: object) -> dict[str, Any]:
    """Whether they are in a `__dict__` or in slots."""
    slots = [name for cls in type(value).__mro__ for name in vars(cls).get("__slots__", ())]
    found = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    found |= getattr(value, "__dict__", {})
    return {name: item for name, item in found.items() if not name.startswith("__")}


def is_library(module: str | None) -> bool:
    """Whether Numba either knows a module's functions or cannot compile them."""
    return (module or "").partition(".")[0] in _LIBRARIES


def is_users(thing: Callable[..., Any]) -> bool:
    return not is_library(thing.__module__) and not thing.__module__.startswith("arena.")
