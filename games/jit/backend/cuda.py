"""Compiles for an NVIDIA GPU, a thread for each slot; or runs in Numba's simulator of one."""

import functools
import warnings
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import cuda
from numba.core import errors

from arena.games.errors import RulesError
from arena.games.game import Game
from arena.games.jit.backend.compiler import Compiler, problems_in
from arena.games.jit.backend.target import Target
from arena.games.jit.layout import Layout
from arena.games.jit.reach import Reach
from arena.games.jit.source import RefusalError

SIMULATED = bool(numba.config.ENABLE_CUDASIM)
# A player of a few games has a small grid, of which the user need not be told.
warnings.filterwarnings("ignore", "Grid size .* will likely result in GPU under-utilization")
_THREADS_A_BLOCK = 32
_KERNELS: dict[tuple[FunctionType, str], Any] = {}


def launcher(function: FunctionType, game: Game[Any], words: Any, args: Any) -> Callable[..., None]:
    """Gives `launch(stream, count, *more)`, in which arrays are tensors, as they are here.

    That runs `function(game, states, i, i + 1, *args, *more)` for each i below `count`.
    """
    kernel = _kernel(function, game)
    states, bound = _seen_by_numba((words, args))

    def launch(stream: int, count: int, *more: Any) -> None:
        if not count:
            return
        queue = 0 if SIMULATED else cuda.external_stream(stream)
        blocks = -(-count // _THREADS_A_BLOCK)
        try:
            kernel[blocks, _THREADS_A_BLOCK, queue](states, count, bound + _seen_by_numba(more))
        except (errors.NumbaError, NotImplementedError) as error:
            raise refusal(error, game) from error

    return launch


def refusal(error: Exception, game: Game[Any]) -> RulesError:
    """The game has compiled for the CPU, so it uses something that a GPU lacks."""
    heading = (
        f"{type(game).__name__} cannot be compiled for a GPU, where the rules cannot make new "
        "lists, sets, dicts or arrays; work in place, or choose the device cpu"
    )
    return RefusalError.of(heading, problems_in(error, game))


def _kernel(function: FunctionType, game: Game[Any]) -> Any:
    """Compiled once for all searchers and batches, also where the game is built again."""
    key = function, Layout.of(game).digest
    if key not in _KERNELS:
        _KERNELS[key] = cuda.jit((_interpreted if SIMULATED else entry)(function, game))
    return _KERNELS[key]


def entry(function: FunctionType, game: Game[Any]) -> Callable[..., None]:
    compiler = _compiler()
    compiler.declare(Reach(game, (function,)))
    enter = compiler.entrance(compiler.rules_type(game))

    def run(words, count, args):
        i = cuda.grid(1)
        if i < count:
            function(*enter((words, i, i + 1) + args))  # noqa: RUF005 - Numba needs the sum.

    return run


def _interpreted(function: FunctionType, game: Game[Any]) -> Callable[..., None]:
    """The simulator compiles nothing, so the states that a thread uses are made Python objects."""
    layout = Layout.of(game)

    def run(words, count, args):
        class Unpacked(dict[int, Any]):
            def __missing__(self, slot):
                return self.setdefault(slot, layout.unpack(np.asarray(words)[slot]))

        if (i := cuda.grid(1)) < count:
            function(game, states := Unpacked(), i, i + 1, *args)
            for slot, state in states.items():
                np.asarray(words)[slot] = layout.pack(state)

    return run


def _seen_by_numba(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_seen_by_numba, value))
    if not hasattr(value, "data_ptr"):
        return value
    return value.numpy().data if SIMULATED else cuda.as_cuda_array(value, sync=False)


@functools.cache
def _compiler() -> Compiler:
    from numba.cuda import extending
    from numba.cuda.core import imputils
    from numba.cuda.datamodel import models
    from numba.cuda.np import arrayobj
    from numba.cuda.typing import templates

    target = Target(
        "cuda",
        extending,
        templates,
        arrayobj,
        imputils,
        models,
        extending.register_model,
    )
    return Compiler(target, lambda function: {"forceinline": True})
