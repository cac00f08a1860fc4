"""Compiles for an NVIDIA GPU, a thread for each slot; or runs in Numba's simulator of one."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
from numba import cuda

from arena.games.game import Game
from arena.games.jit.backend.compiler import Compiler
from arena.games.jit.backend.target import Target
from arena.games.jit.layout import Layout
from arena.games.jit.reach import Reach

SIMULATED = bool(numba.config.ENABLE_CUDASIM)
_THREADS_A_BLOCK = 32


def launcher(
    function: FunctionType, game: Game[Any], words: Any, args: Any
) -> Callable[[int], None]:
    """Runs `function(game, states, i, i + 1, *args)` for each slot, on the stream that it is given.

    `words` and the arrays within `args` are tensors on the device.
    """
    kernel = cuda.jit((_interpreted if SIMULATED else entry)(function, game))
    arrays, blocks = _seen_by_numba((words, args)), -(-len(words) // _THREADS_A_BLOCK)

    def launch(stream: int) -> None:
        queue = 0 if SIMULATED else cuda.external_stream(stream)
        kernel[blocks, _THREADS_A_BLOCK, queue](*arrays)

    return launch


def entry(function: FunctionType, game: Game[Any]) -> Callable[..., None]:
    compiler = _compiler()
    compiler.declare(Reach(game, (function,)))
    enter = compiler.entrance(compiler.rules_type(game))

    def run(words, args):
        i = cuda.grid(1)
        if i < len(words):
            function(*enter((words, i, i + 1) + args))  # noqa: RUF005 - Numba needs the sum.

    return run


def _interpreted(function: FunctionType, game: Game[Any]) -> Callable[..., None]:
    """The simulator compiles nothing, so the state is made a Python object."""
    layout = Layout(game)

    def run(words, args):
        i = cuda.grid(1)
        if i < len(words):
            function(game, {i: layout.unpack(words[i].copy_to_host())}, i, i + 1, *args)

    return run


def _seen_by_numba(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_seen_by_numba, value))
    if not hasattr(value, "data_ptr"):
        return value
    return value.numpy() if SIMULATED else cuda.as_cuda_array(value, sync=False)


@functools.cache
def _compiler() -> Compiler:
    from numba.cuda import extending
    from numba.cuda.datamodel import models
    from numba.cuda.np import arrayobj
    from numba.cuda.typing import templates

    target = Target(extending, templates, arrayobj, models, extending.register_model)
    return Compiler(target, lambda function: {"forceinline": True})
