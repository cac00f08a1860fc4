"""Compiles for an NVIDIA GPU, a thread for each slot; or runs in Numba's simulator of one."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import cuda
from numba.core import errors

from arena.games.errors import RulesError
from arena.games.game import Game
from arena.games.jit.backend.compiler import Compiler, explain
from arena.games.jit.backend.target import Target
from arena.games.jit.layout import Layout
from arena.games.jit.reach import Reach

SIMULATED = bool(numba.config.ENABLE_CUDASIM)
_THREADS_A_BLOCK = 32


def launcher(function: FunctionType, game: Game[Any], words: Any, args: Any) -> Callable[..., None]:
    """Gives `launch(stream, count, *more)`, in which arrays are tensors, as they are here.

    That runs `function(game, states, i, i + 1, *args, *more)` for each i below `count`.
    """
    kernel = cuda.jit((_interpreted if SIMULATED else entry)(function, game))
    states, bound = _seen_by_numba((words, args))

    def launch(stream: int, count: int, *more: Any) -> None:
        if not count:
            return
        queue = 0 if SIMULATED else cuda.external_stream(stream)
        blocks = -(-count // _THREADS_A_BLOCK)
        try:
            kernel[blocks, _THREADS_A_BLOCK, queue](states, count, bound + _seen_by_numba(more))
        except errors.NumbaError as error:
            raise RulesError(f"for a GPU, {explain(error, game)}; try --device cpu") from error

    return launch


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
    layout = Layout(game)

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
    from numba.cuda.datamodel import models
    from numba.cuda.np import arrayobj
    from numba.cuda.typing import templates

    target = Target(extending, templates, arrayobj, models, extending.register_model)
    return Compiler(target, lambda function: {"forceinline": True})
