"""Compiles for this processor, and keeps the result on disk."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, errors, imputils
from numba.core.typing import templates
from numba.np import arrayobj

from arena.games.game import Game
from arena.games.jit import cache
from arena.games.jit.backend import diagnosis, parts, tracebacks
from arena.games.jit.backend.cache import Cache
from arena.games.jit.backend.compiler import Compiler, line_of, refusal, users_functions
from arena.games.jit.backend.datatypes import MemberType
from arena.games.jit.backend.target import MACHINE_WORD, Target
from arena.games.jit.bits import nth_in_word
from arena.games.jit.layout import OWN_SOURCE
from arena.games.jit.reach import Reach, is_users

_LOADED: dict[str, Callable[..., Any]] = {}
"""So that a game that is built again need not load its code again."""


class Specialised:
    """A function compiled for a game, taking packed states and then its other arguments."""

    def __init__(self, function: FunctionType, game: Game[Any], tag: object) -> None:
        self._game, rules = game, _compiler.rules_type(game)
        self._dispatcher: Any = _dispatcher(function, Reach(game, (function,)), rules, tag)

    def __call__(self, *args: Any) -> Any:
        try:
            return self._dispatcher(*args)
        except Exception as error:
            self._explain(error)
            raise

    def compile(self, *args: Any) -> None:
        try:
            self._dispatcher._compile_for_args(args)
        except Exception as error:
            self._explain(error)
            raise

    def _explain(self, error: Exception) -> None:
        if not is_users(type(self._game)):
            return
        if isinstance(error, errors.NumbaError):
            raise refusal(error, self._game) from error
        known = {tracebacks.short(name): f for name, f in users_functions(self._game).items()}
        passed = [(known[name], at) for name, at in tracebacks.trail() if name in known]
        if places := [(function, line_of(function, at)) for function, at in passed]:
            error.__traceback__ = tracebacks.traceback(places)


def compile_routine(function: FunctionType) -> Callable[..., Any]:
    return _dispatcher(function, Reach(None, (function,)), None)


def _dispatcher(
    function: FunctionType, reach: Reach, rules: Any, tag: object = None
) -> Callable[..., Any]:
    version = cache.digest(OWN_SOURCE, str(rules), reach.digest, tag, numba.config.BOUNDSCHECK)
    if version in _LOADED:
        return _LOADED[version]
    _compiler.declare(reach)
    scope = {"__name__": __name__, "function": function, "enter": _compiler.entrance(rules)}
    entry = FunctionType(_entry.__code__, scope)
    entry.__qualname__ = name = f"{function.__name__}_{version}"
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, _nrt=False)(entry)
    dispatcher._cache = Cache(name)
    dispatcher.compile = _alone(name)(dispatcher.compile)
    return _LOADED.setdefault(version, dispatcher)


@contextlib.contextmanager
def _alone(name: str) -> Iterator[None]:
    """Other processes wait and then load the result. Collecting garbage would add a tenth."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(cache.alone(name))
        if gc.isenabled():
            gc.disable()
            stack.callback(gc.enable)
        yield


def _entry(*args):
    return function(*enter(args))  # noqa: F821


def _options(function: Callable[..., Any]) -> dict[str, Any]:
    """Our code neither allocates nor checks bounds. Users' code may, and is checked."""
    ours = not is_users(function) and not function.__module__.startswith(__package__)
    # Users' functions may be large, and inlining them all makes compiling several times slower.
    is_translated = bool(diagnosis.digest_of(function.__code__.co_filename))
    return {
        "_nrt": not ours,
        "boundscheck": not ours or None,
        "error_model": "numpy" if ours else "python",
        "forceinline": not is_translated and not hasattr(function, "is_outlined"),
        "no_cfunc_wrapper": True,
        "pipeline_class": tracebacks.Pipeline if is_translated else parts.Pipeline,
    }


@extending.box(MemberType)
def _box_member(kind, index, boxing):
    """A local dict's KeyError holds its key."""
    return boxing.box(types.int64, index)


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


_TARGET = Target(
    "cpu",
    extending,
    templates,
    arrayobj,
    imputils,
    extending.models,
    extending.register_model,
)
_compiler = Compiler(_TARGET, _options)
_compiler.known.add(nth_in_word)
