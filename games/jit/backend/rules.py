"""A game as a type: its constants, its methods, and the four that the compiler supplies."""

import inspect
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from arena.games.game import Game
from arena.games.jit.backend.bitboards import BitsType
from arena.games.jit.backend.datatypes import RecordType
from arena.games.jit.backend.memory import Memory
from arena.games.jit.backend.problems import problem
from arena.games.jit.backend.target import MACHINE_WORD, new_array
from arena.games.jit.bits import Bits
from arena.games.jit.kinds import WORD
from arena.games.jit.layout import Layout
from arena.games.jit.reach import is_users

GAMES: dict[str, Game[Any]] = {}
"""By the digest of their rules."""


class RulesType(types.Dummy):
    def __init__(self, digest):
        self.digest = digest
        super().__init__(f"Game_{digest}")


def inherited(cls, name):
    """The name under which a game has the method that `super()` finds from within `cls`."""
    return f"super_{cls}__{name}"


def _constant(rules, name):
    owner = game = GAMES[rules.digest]
    for cls in type(game).__mro__:
        if name.startswith(prefix := inherited(cls.__name__, "")):
            owner, name = super(cls, game), name.removeprefix(prefix)
    if not hasattr(owner, name):
        raise problem(f"the game has no attribute `{name}`; set it in `__init__`")
    value = getattr(owner, name)
    return np.array(value) if isinstance(value, list) and not is_users(type(game)) else value


def teach(target, attributes):
    target.register_model(RulesType)(target.models.OpaqueModel)

    def type_of(typing, rules, value):
        bit_words = Layout.of(GAMES[rules.digest]).bit_words
        if not is_users(type(GAMES[rules.digest])):  # Ours are arrays and tuples as they stand.
            if type(value) is tuple:
                return types.BaseTuple.from_types([type_of(typing, rules, item) for item in value])
            if not isinstance(value, Bits):
                return typing.resolve_value_type(value)
        return attributes.constant_type(typing, value, bit_words)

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
            is_own = GAMES[rules.digest].defines("key")
            return self.generic_resolve(rules, "key") if is_own else self._supplied_key(rules)

        @target.templates.bound_function("rules.move_buffer")
        def resolve_move_buffer(self, rules, args, kws):
            return types.int64[::1]()

        @target.templates.bound_function("rules.observation_buffer")
        def resolve_observation_buffer(self, rules, args, kws):
            return types.float32[::1]()

        def generic_resolve(self, rules, name):
            if not target.owns(self.context):
                return None
            value = _constant(rules, name)
            if inspect.ismethod(value) and value.__self__ is GAMES[rules.digest]:
                return attributes.type_of(self.context, rules, value.__func__)
            return type_of(self.context, rules, value)

    @target.extending.lower_getattr_generic(RulesType)
    def _get_constant(context, builder, rules, _, name):
        memory, game = Memory(target, context, builder), GAMES[rules.digest]

        def lower(kind, value):
            if isinstance(kind, BitsType):
                return kind.machine(int(value))
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, list(map(lower, kind, value)))
            return context.get_constant_generic(builder, kind, value)

        value = _constant(rules, name)
        if is_users(type(game)):
            return attributes.lower_constant(memory, value, Layout.of(game).bit_words)
        return lower(type_of(context.typing_context, rules, value), value)

    @target.extending.lower_builtin("rules.copy", RulesType, RecordType)
    def _copy(context, builder, signature, args):
        """A copy on the caller's stack, where LLVM can keep its fields in registers."""
        size = signature.return_type.size
        twin = cgutils.alloca_once(builder, ir.ArrayType(MACHINE_WORD, size // WORD))
        cgutils.raw_memcpy(builder, twin, args[1], MACHINE_WORD(size), 1, align=WORD)
        return builder.bitcast(twin, args[1].type)

    @target.extending.lower_builtin("rules.key", RulesType, RecordType)
    def _key(context, builder, signature, args):
        words = builder.bitcast(args[1], MACHINE_WORD.as_pointer())
        key = cgutils.alloca_once_value(builder, MACHINE_WORD(1))
        keyed = Layout.of(GAMES[signature.args[0].digest]).keyed.tolist()
        with cgutils.for_range(builder, MACHINE_WORD(len(keyed))) as loop:
            index = loop.index
            if len(keyed) < signature.args[1].size // WORD:
                table = ir.ArrayType(MACHINE_WORD, len(keyed))(keyed)
                table = cgutils.global_constant(builder, ".keyed", table)
                index = builder.load(builder.gep(table, [MACHINE_WORD(0), index]))
            mixed = builder.xor(builder.load(key), builder.load(builder.gep(words, [index])))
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
