"""The primitives of lists, dicts, objects and Enum members that lie in a state or are constant."""

import operator

from llvmlite import ir
from numba import types
from numba.core import cgutils

from arena.games.jit.backend.datatypes import (
    DictType,
    ListIterator,
    ListType,
    MemberType,
    RecordType,
)
from arena.games.jit.backend.memory import LIST, Memory, verify_fit
from arena.games.jit.backend.problems import problem
from arena.games.jit.backend.target import MACHINE_WORD
from arena.games.jit.kinds import NO_ROOM

CONSTANT = "this changes a constant; keep whatever changes in the state"


def stub(name):
    """A function that only compiled code can call."""

    def function(*args):
        raise NotImplementedError

    function.__name__ = function.__qualname__ = name
    return function


resize = stub("resize")
"""A list, within its capacity. Items that are added or dropped are left as zeros."""
as_lists = stub("as_lists")
"""A dict's keys and values."""
number_of = stub("number_of")
"""A member's place in its Enum."""


def teach(target):
    _teach_models(target)
    _teach_lists(target)
    _teach_iteration(target)

    @target.builtin(as_lists, DictType)
    def _as_lists(typing, mapping):
        pair = types.Tuple(mapping.lists)
        return pair(mapping), lambda context, builder, signature, args: context.make_tuple(
            builder, pair, cgutils.unpack_tuple(builder, args[0], 2)
        )

    @target.builtin(number_of, MemberType)
    def _number_of(typing, member):
        return types.int64(member), lambda context, builder, signature, args: args[0]


def _teach_models(target):
    def model(cls, machine):
        class Model(target.models.PrimitiveModel):
            def __init__(self, manager, kind):
                super().__init__(manager, kind, machine)

        target.register_model(cls)(Model)

    model(MemberType, MACHINE_WORD)
    model(ListType, LIST)
    model(DictType, ir.ArrayType(LIST, 2))
    model(ListIterator, ir.LiteralStructType([LIST, MACHINE_WORD.as_pointer()]))

    @target.register_model(RecordType)
    class _RecordModel(target.models.RecordModel):
        def __init__(self, manager, record):
            record.members = []
            super().__init__(manager, record)


def _teach_lists(target):
    def place(memory, items, value, given, index):
        builder, length = memory.builder, memory.length(value)
        index = memory.context.cast(builder, index, given, types.int64)
        index = builder.select(
            cgutils.is_neg_int(builder, index), builder.add(index, length), index
        )
        memory.require(
            builder.icmp_unsigned("<", index, length), IndexError, "list index out of range"
        )
        return memory.item(items.kind, builder.extract_value(value, 0), index)

    def is_index(index):
        index = index.type if isinstance(index, types.Optional) else index
        return isinstance(index, types.Integer | types.Boolean)

    @target.builtin(len, ListType)
    def _length(typing, items):
        def build(context, builder, signature, args):
            return Memory(target, context, builder).length(args[0])

        return types.int64(items), build

    @target.builtin(operator.getitem, ListType, types.Integer)
    def _get(typing, items, index):
        def build(context, builder, signature, args):
            memory = Memory(target, context, builder)
            found = place(memory, items, args[0], types.int64, args[1])
            return memory.load(items.kind, found, items.writable)

        return (items.dtype(items, types.int64), build) if is_index(index) else None

    @target.builtin(operator.setitem, ListType, types.Integer, types.Any)
    def _set(typing, items, index, given):
        def build(context, builder, signature, args):
            memory = Memory(target, context, builder)
            found = place(memory, items, args[0], types.int64, args[1])
            memory.store(items.kind, found, given, args[2])
            return context.get_dummy_value()

        if not items.writable:
            raise problem(CONSTANT)
        if not is_index(index):
            return None
        verify_fit(items.kind, given, "an item of this list")
        return types.none(items, types.int64, given), build

    @target.builtin(resize, ListType, types.Integer)
    def _resize(typing, items, length):
        def build(context, builder, signature, args):
            memory, new = Memory(target, context, builder), args[1]
            start, capacity, is_fixed = cgutils.unpack_tuple(builder, args[0], 3)
            fits = builder.icmp_signed("<=", new, capacity)
            memory.require(builder.and_(fits, builder.not_(is_fixed)), OverflowError, NO_ROOM)
            with cgutils.for_range(builder, memory.length(args[0]), start=new) as loop:
                memory.clear(memory.item(items.kind, start, loop.index), items.kind.size)
            builder.store(new, memory.word(start))
            return context.get_dummy_value()

        if not items.writable:
            raise problem(CONSTANT)
        return types.none(items, types.int64), build


def _teach_iteration(target):
    def begin(context, builder, signature, args):
        is_dict = isinstance(signature.args[0], DictType)
        items = builder.extract_value(args[0], 0) if is_dict else args[0]
        index = cgutils.alloca_once_value(builder, MACHINE_WORD(0))
        return cgutils.make_anonymous_struct(builder, [items, index])

    target.extending.lower_builtin("getiter", ListType)(begin)
    target.extending.lower_builtin("getiter", DictType)(begin)

    @target.extending.lower_builtin("iternext", ListIterator)
    @target.imputils.iternext_impl(target.imputils.RefType.UNTRACKED)
    def _next(context, builder, signature, args, result):
        memory, items = Memory(target, context, builder), signature.args[0].items
        value, counter = cgutils.unpack_tuple(builder, args[0], 2)
        index = builder.load(counter)
        result.set_valid(is_valid := builder.icmp_signed("<", index, memory.length(value)))
        with builder.if_then(is_valid):
            found = memory.item(items.kind, builder.extract_value(value, 0), index)
            result.yield_(memory.load(items.kind, found, items.writable))
            builder.store(builder.add(index, MACHINE_WORD(1)), counter)
