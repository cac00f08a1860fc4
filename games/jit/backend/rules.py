"""A game as a type: its constants, its methods, and the four that the compiler supplies."""

import inspect
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from arena.games.game import Game
from arena.games.jit.backend.bitboards import BitsType
from arena.games.jit.backend.states import StateType
from arena.games.jit.backend.target import MACHINE_WORD, new_array
from arena.games.jit.bits import Bits
from arena.games.jit.layout import WORD, Layout

GAMES: dict[str, tuple[Game[Any], Layout]] = {}
"""By the digest of their rules."""


class RulesType(types.Dummy):
    def __init__(self, digest):
        self.digest = digest
        super().__init__(f"Game_{digest}")


class _MethodType(types.BoundFunction):
    def get_impl_key(self, signature):
        return self.typing_key.get_impl_key(signature)


def _constant(rules, name):
    value = getattr(GAMES[rules.digest][0], name, None)
    return np.array(value) if isinstance(value, list) else value


def _type_of(context, rules, value):
    if isinstance(value, Bits):
        return BitsType(GAMES[rules.digest][1].bit_words)
    if type(value) is tuple:
        return types.BaseTuple.from_types([_type_of(context, rules, item) for item in value])
    return context.resolve_value_type(value)


def teach(target):
    target.register_model(RulesType)(target.models.OpaqueModel)
    target.register_model(_MethodType)(target.models.OpaqueModel)  # For `self.f(a if c else b)`.

    @target.templates.infer_getattr
    class _RulesAttributes(target.templates.AttributeTemplate):
        key = RulesType

        @target.templates.bound_function("rules.copy")
        def resolve_copy(self, rules, args, kws):
            return args[0](*args)

        @target.templates.bound_function("rules.key")
        def _supplied_key(self, rules, args, kws):
            return types.int64(*args)

        def resolve_key(self, rules):
            is_own = GAMES[rules.digest][0].defines("key")
            return self.generic_resolve(rules, "key") if is_own else self._supplied_key(rules)

        @target.templates.bound_function("rules.move_buffer")
        def resolve_move_buffer(self, rules, args, kws):
            return types.int64[::1]()

        @target.templates.bound_function("rules.observation_buffer")
        def resolve_observation_buffer(self, rules, args, kws):
            return types.float32[::1]()

        def generic_resolve(self, rules, name):
            value = _constant(rules, name)
            if not inspect.ismethod(value):
                return None if value is None else _type_of(self.context, rules, value)
            callee = self.context.resolve_value_type(value.__func__)

            class Method(target.templates.AbstractTemplate):
                key = callee

                def generic(self, args, kws):
                    return callee.get_call_type(self.context, (rules, *args), kws).as_method()

            return _MethodType(Method, rules)

    @target.extending.lower_getattr_generic(RulesType)
    def _get_constant(context, builder, rules, _, name):
        def lower(kind, value):
            if isinstance(kind, BitsType):
                return kind.machine(int(value))
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, list(map(lower, kind, value)))
            return context.get_constant_generic(builder, kind, value)

        value = _constant(rules, name)
        return lower(_type_of(context.typing_context, rules, value), value)

    @target.extending.lower_builtin("rules.copy", RulesType, StateType)
    def _copy(context, builder, signature, args):
        """A copy on the caller's stack, where LLVM can keep its fields in registers."""
        size = signature.return_type.size
        twin = cgutils.alloca_once(builder, ir.ArrayType(MACHINE_WORD, size // WORD))
        cgutils.raw_memcpy(builder, twin, args[1], MACHINE_WORD(size), 1, align=WORD)
        return builder.bitcast(twin, args[1].type)

    @target.extending.lower_builtin("rules.key", RulesType, StateType)
    def _key(context, builder, signature, args):
        words = builder.bitcast(args[1], MACHINE_WORD.as_pointer())
        key = cgutils.alloca_once_value(builder, MACHINE_WORD(1))
        with cgutils.for_range(builder, MACHINE_WORD(signature.args[1].size // WORD)) as loop:
            mixed = builder.xor(builder.load(key), builder.load(builder.gep(words, [loop.index])))
            for _ in range(2):
                mixed = builder.mul(mixed, MACHINE_WORD(0x2545F4914F6CDD1D))
                mixed = builder.xor(mixed, builder.lshr(mixed, MACHINE_WORD(32)))
            builder.store(mixed, key)
        return builder.load(key)

    @target.extending.lower_builtin("rules.move_buffer", RulesType)
    def _move_buffer(context, builder, signature, args):
        length = _constant(signature.args[0], "actions")
        with builder.goto_entry_block():
            data = builder.alloca(
                ir.ArrayType(MACHINE_WORD, length)
            )  # Not zeroed, unlike `alloca_once`.
        return new_array(
            target, context, builder, signature.return_type, data, MACHINE_WORD(length)
        )

    @target.extending.lower_builtin("rules.observation_buffer", RulesType)
    def _observation_buffer(context, builder, signature, args):
        length = _constant(signature.args[0], "observation_size")
        data = cgutils.alloca_once(builder, ir.ArrayType(ir.FloatType(), length), zfill=True)
        return new_array(
            target, context, builder, signature.return_type, data, MACHINE_WORD(length)
        )
