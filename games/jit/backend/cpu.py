"""Compiles for this processor, and keeps the result on disk."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

import filelock
import numba
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, errors
from numba.core.typing import templates
from numba.np import arrayobj

from arena.games.errors import RulesError
from arena.games.game import Game
from arena.games.jit.backend.cache import Cache
from arena.games.jit.backend.compiler import Compiler, digest, explain
from arena.games.jit.backend.parts import Pipeline
from arena.games.jit.backend.target import MACHINE_WORD, Target
from arena.games.jit.bits import nth_in_word
from arena.games.jit.reach import Reach

_OWN_SOURCE = digest(*(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
_LOADED: dict[str, Callable[..., Any]] = {}
"""So that a game that is built again need not load its code again."""


def specialise(function: FunctionType, game: Game[Any], tag: object) -> Callable[..., Any]:
    """`function` compiled for `game`, taking packed states and then its other arguments."""
    dispatcher = _dispatcher(function, Reach(game, (function,)), _compiler.rules_type(game), tag)

    def call(*args: Any) -> Any:
        try:
            return dispatcher(*args)
        except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
            raise RulesError(explain(error, game)) from error

    return call


def compile_routine(function: FunctionType) -> Callable[..., Any]:
    return _dispatcher(function, Reach(None, (function,)), None)


def _dispatcher(
    function: FunctionType, reach: Reach, rules: Any, tag: object = None
) -> Callable[..., Any]:
    version = digest(_OWN_SOURCE, str(rules), reach.digest, tag, numba.config.BOUNDSCHECK)
    if version in _LOADED:
        return _LOADED[version]
    _compiler.declare(reach)
    scope = {"__name__": __name__, "function": function, "enter": _compiler.entrance(rules)}
    entry = FunctionType(_entry.__code__, scope)
    # A cache file of its own: Numba's index is not safe when two processes add different entries.
    entry.__qualname__ = f"{function.__name__}_{version}"
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, _nrt=False)(entry)
    with contextlib.suppress(RuntimeError):  # No folder can be written.
        dispatcher._cache = Cache(entry)
        stem = Path(dispatcher.stats.cache_path, entry.__qualname__)
        dispatcher.compile = _alone(stem.with_suffix(".lock"))(dispatcher.compile)
    return _LOADED.setdefault(version, dispatcher)


@contextlib.contextmanager
def _alone(lock: Path) -> Iterator[None]:
    """Other processes wait and then load the result. Collecting garbage would add a tenth."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, NotImplementedError):  # Then each compiles for itself.
            stack.enter_context(filelock.FileLock(lock))
        if gc.isenabled():
            gc.disable()
            stack.callback(gc.enable)
        yield


def _entry(*args):
    return function(*enter(args))  # noqa: F821


def _options(function: Callable[..., Any]) -> dict[str, Any]:
    """Our code neither allocates nor checks bounds. Users' code may, and is checked."""
    ours = function.__module__.startswith("arena.")
    return {
        "_nrt": not ours,
        "boundscheck": not ours or None,
        "error_model": "numpy" if ours else "python",
        "forceinline": not hasattr(function, "is_outlined"),
        "no_cfunc_wrapper": True,
    } | ({"pipeline_class": Pipeline} if ours else {})


@extending.intrinsic
def _deposit(context, bits, skip):
    def build(context, builder, signature, args):
        kind = ir.FunctionType(MACHINE_WORD, [MACHINE_WORD, MACHINE_WORD])
        pdep = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64")
        bit = builder.call(
            pdep, [builder.shl(MACHINE_WORD(1), args[1]), builder.trunc(args[0], MACHINE_WORD)]
        )
        return builder.cttz(bit, cgutils.true_bit)

    return types.int64(bits, types.int64), build


@extending.overload(nth_in_word, jit_options=_options(nth_in_word), strict=False)
def _nth_in_word(bits, skip):
    """One instruction where the processor has it: the loop's exit is hard to predict."""
    features = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()[2]
    return (lambda bits, skip: _deposit(bits, skip)) if "+bmi2" in features else nth_in_word


_compiler = Compiler(
    Target(extending, templates, arrayobj, extending.models, extending.register_model), _options
)
_compiler.declared.add(nth_in_word)
