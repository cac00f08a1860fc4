"""Gives each environment its own state of the global generators of `random`, NumPy and torch.

That state is swapped in for each step. `getstate` and its kin would take 400 µs for this, many
times what most steps take, so the generators' memory is copied instead.
"""

import ctypes
import random
import sys
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.random import mtrand

_PYTHON: Any = random._inst
_TURN = threading.RLock()


def _memory(generator: object, kind: type) -> memoryview:
    """The fields that the extension type `kind` adds to an object."""
    start = object.__basicsize__
    fields = ctypes.c_char * (kind.__basicsize__ - start)
    return memoryview(fields.from_address(id(generator) + start)).cast("B")


_PYTHON_MEMORY = _memory(_PYTHON, random.Random.__mro__[1])
_NUMPY_MEMORY = _memory(mtrand._rand, np.random.RandomState)


def _current() -> tuple[Any, ...]:
    torch = _torch()
    return (
        _PYTHON_MEMORY.tobytes(),
        _PYTHON.gauss_next,
        mtrand.get_bit_generator(),
        _NUMPY_MEMORY.tobytes(),  # For the normal draw that it keeps in hand.
        torch and torch.get_state(),
    )


def _exchange(state: tuple[Any, ...]) -> tuple[Any, ...]:
    before = _current()
    _PYTHON_MEMORY[:], _PYTHON.gauss_next, bits, numpy_memory, torch_state = state
    mtrand.set_bit_generator(bits)
    _NUMPY_MEMORY[:] = numpy_memory  # Its pointers are those that `bits` has just been given.
    if torch_state is not None:
        _torch().set_state(torch_state)
    return before


def _torch() -> Any:
    return getattr(sys.modules.get("torch"), "default_generator", None)


class Generators:
    """Inside `with`, the global generators are this object's. They start from seed 0."""

    def __init__(self) -> None:
        self._adopted: list[Any] = []
        with _TURN:
            outer = _current()
            mtrand.set_bit_generator(np.random.MT19937(0))
            self.seed(0)
            self._aside = _exchange(outer)

    def __enter__(self) -> None:
        _TURN.acquire()
        self._aside = _exchange(self._aside)

    def __exit__(self, *error: object) -> None:
        self._aside = _exchange(self._aside)
        _TURN.release()

    def adopt(self, holders: Iterable[object], sampled: Iterable[Any]) -> None:
        """Seed from now on the generators among these objects' attributes, and these spaces'."""
        kinds = random.Random, np.random.RandomState, np.random.Generator
        values = (value for holder in holders for value in vars(holder).values())
        self._adopted = [value for value in values if isinstance(value, kinds)]
        for space in sampled:
            _draw_globally(space)

    def seed(self, seed: int) -> None:
        """Call it inside `with`."""
        random.seed(seed)
        np.random.seed(seed)
        if torch := _torch():
            torch.manual_seed(seed)
        for offset, generator in enumerate(self._adopted, 1):
            if isinstance(generator, np.random.Generator):
                bits = generator.bit_generator
                bits.state = type(bits)(seed + offset).state
            else:
                generator.seed(seed + offset)


class _Global:
    """A Generator on NumPy's global state of the moment. Environments may share a space."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Copying and pickling ask for these.
            raise AttributeError(name)
        return getattr(np.random.Generator(mtrand.get_bit_generator()), name)


def _draw_globally(space: Any) -> None:
    space._np_random = _Global()
    parts = getattr(space, "spaces", ())
    for part in parts.values() if isinstance(parts, dict) else parts:
        _draw_globally(part)
