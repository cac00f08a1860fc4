"""Reads and writes values of each kind in compiled code, as `kinds` does in Python."""

import math
import operator

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils

from arena.games.jit import kinds
from arena.games.jit.backend.bitboards import BitsType
from arena.games.jit.backend.datatypes import DictType, ListType, describe, is_list, type_of
from arena.games.jit.backend.problems import problem
from arena.games.jit.backend.target import MACHINE_WORD
from arena.games.jit.kinds import NO_ROOM, WORD

LIST = ir.LiteralStructType([cgutils.voidptr_t, MACHINE_WORD, cgutils.bool_t])
"""Where a list lies, its capacity and whether it is always full. LLVM folds the last two."""


class Memory:
    """Writes code with one builder. A place is a pointer to bytes."""

    def __init__(self, target, context, builder):
        self._target, self.context, self.builder = target, context, builder

    def at(self, place, offset):
        offset = MACHINE_WORD(offset) if isinstance(offset, int) else offset
        return self.builder.gep(self.builder.bitcast(place, cgutils.voidptr_t), [offset], True)

    def word(self, place):
        return self.builder.bitcast(place, MACHINE_WORD.as_pointer())

    def scratch(self, size):
        return cgutils.alloca_once(self.builder, ir.ArrayType(MACHINE_WORD, size // WORD))

    def copy(self, place, source, size):
        cgutils.raw_memcpy(self.builder, place, source, MACHINE_WORD(size), 1, align=WORD)

    def clear(self, place, size):
        cgutils.memset(self.builder, place, MACHINE_WORD(size), 0)

    def constant(self, kind, value):
        data = cgutils.make_bytearray(kind.pack(value))
        place = cgutils.global_constant(self.builder, ".constant", data)
        place.align = WORD
        return self.load(kind, self.at(place, 0), writable=False)

    def call(self, function, given, values):
        """Call anything that Numba knows. The result is a new reference."""
        typing = self.context.typing_context
        callee = typing.resolve_value_type(function)
        signature = typing.resolve_function_type(callee, tuple(given), {})
        cast = self.context.cast
        values = [
            cast(self.builder, *each) for each in zip(values, given, signature.args, strict=True)
        ]
        return self.context.get_function(callee, signature)(self.builder, values)

    def require(self, condition, error, message):
        with cgutils.if_unlikely(self.builder, self.builder.not_(condition)):
            owner = self.context if self._target.name == "cpu" else self.context.fndesc
            owner.call_conv.return_user_exc(self.builder, error, (message,))

    def length(self, items):
        place, capacity, is_fixed = cgutils.unpack_tuple(self.builder, items, 3)
        return self.builder.select(is_fixed, capacity, self.builder.load(self.word(place)))

    def item(self, kind, place, index):
        """The place of an item in the list that lies at `place`."""
        return self.at(self.at(place, WORD), self.builder.mul(index, MACHINE_WORD(kind.size)))

    def load(self, kind, place, writable=True):
        context, builder, made = self.context, self.builder, type_of(kind, writable)
        match kind:
            case kinds.Choice() if made == types.unicode_type:
                index = builder.load(self.word(place))
                value, *others = (
                    context.get_constant_generic(builder, made, s) for s in kind.options
                )
                for number, other in enumerate(others, 1):
                    is_it = builder.icmp_signed("==", index, MACHINE_WORD(number))
                    value = builder.select(is_it, other, value)
                return value
            case kinds.Maybe():
                maybe = context.make_helper(builder, made)
                maybe.valid = cgutils.is_not_null(builder, builder.load(self.word(place)))
                maybe.data = self.load(kind.item, self.at(place, WORD), writable)
                return maybe._getvalue()
            case kinds.Array():
                array = context.make_array(made)(context, builder)
                steps = [math.prod(kind.shape[i + 1 :]) for i in range(made.ndim)]
                shape = list(map(MACHINE_WORD, kind.shape))
                strides = [MACHINE_WORD(step * kind.item_size) for step in steps]
                data = builder.bitcast(place, array.data.type)
                self._target.arrayobj.populate_array(
                    array, data, shape, strides, kind.item_size, None
                )
                return array._getvalue()
            case kinds.List():
                value = LIST([cgutils.voidptr_t(None), kind.capacity, int(kind.is_fixed)])
                return builder.insert_value(value, self.at(place, 0), 0)
            case kinds.Dict():
                keys = self.load(kind.keys, place)
                values = self.load(kind.values, self.at(place, kind.keys.size))
                return cgutils.pack_array(builder, [keys, values])
            case kinds.Tuple():
                places = zip(kind.items, kind.offsets, strict=True)
                items = [self.load(item, self.at(place, at), writable) for item, at in places]
                return context.make_tuple(builder, made, items)
        pointer = builder.bitcast(place, context.get_data_type(made).as_pointer())
        return context.unpack_value(builder, made, pointer)

    def store(self, kind, place, given, value):
        """By way of the stack, if the value may point into the place that it goes to."""
        if isinstance(kind, kinds.Number | kinds.Bitboard | kinds.Choice):
            self._write(kind, place, given, value)
        else:
            self.clear(scratch := self.scratch(kind.size), kind.size)
            self._write(kind, self.at(scratch, 0), given, value)
            self.copy(place, scratch, kind.size)

    def _write(self, kind, place, given, value):
        context, builder, made = self.context, self.builder, type_of(kind)
        if isinstance(kind, kinds.Maybe):
            if isinstance(given, types.NoneType):
                return
            is_there = cgutils.true_bit
            if isinstance(given, types.Optional):
                maybe = context.make_helper(builder, given, value)
                is_there, given, value = (
                    cgutils.as_bool_bit(builder, maybe.valid),
                    given.type,
                    maybe.data,
                )
            with builder.if_then(is_there):
                builder.store(MACHINE_WORD(1), self.word(place))
                self._write(kind.item, self.at(place, WORD), given, value)
            return
        if isinstance(given, types.Optional):  # It raises if the value is None.
            given, value = given.type, context.cast(builder, value, given, given.type)
        match kind:
            case kinds.Choice() if made == types.unicode_type:
                builder.store(self._index(kind, given, value), self.word(place))
            case kinds.Array():
                self.call(_fill, [made, given], [self.load(kind, place), value])
            case kinds.List():
                self._write_items(kind, place, given, value)
            case kinds.Dict() if isinstance(given, DictType):
                keys, values = cgutils.unpack_tuple(builder, value, 2)
                self._write(kind.keys, place, given.lists[0], keys)
                self._write(kind.values, self.at(place, kind.keys.size), given.lists[1], values)
            case kinds.Dict() if isinstance(given, types.DictType):
                self.call(_update, [made, given], [self.load(kind, place), value])
            case kinds.Dict():
                pass  # It is given as an empty tuple.
            case kinds.Tuple():
                items = cgutils.unpack_tuple(builder, value, len(given))
                for item, at, each, part in zip(
                    kind.items, kind.offsets, given, items, strict=True
                ):
                    self._write(item, self.at(place, at), each, part)
            case kinds.Record():
                for name in kind.names:
                    (item, at), (source, start) = kind.place(name), given.kind.place(name)
                    part = self.load(source, self.at(value, start))
                    self._write(item, self.at(place, at), type_of(source), part)
            case _:
                pointer = builder.bitcast(place, context.get_data_type(made).as_pointer())
                context.pack_value(
                    builder, made, context.cast(builder, value, given, made), pointer
                )

    def _write_items(self, kind, place, given, value):
        builder, count = self.builder, self.word(place)
        if isinstance(given, types.BaseTuple):
            for each, part in zip(
                given, cgutils.unpack_tuple(builder, value, len(given)), strict=True
            ):
                self._push(kind, place, each, part)
        elif given.dtype != types.undefined:
            with imputils.for_iter(self.context, builder, given, value) as loop:
                self._push(kind, place, given.dtype, loop.value)
                if isinstance(given, types.List):
                    self.context.nrt.decref(builder, given.dtype, loop.value)
        if kind.is_fixed:
            is_full = builder.icmp_signed("==", builder.load(count), MACHINE_WORD(kind.capacity))
            self.require(is_full, OverflowError, NO_ROOM)

    def _push(self, kind, place, given, value):
        builder = self.builder
        index = builder.load(self.word(place))
        has_room = builder.icmp_signed("<", index, MACHINE_WORD(kind.capacity))
        self.require(has_room, OverflowError, NO_ROOM)
        self._write(kind.item, self.item(kind.item, place, index), given, value)
        builder.store(builder.add(index, MACHINE_WORD(1)), self.word(place))

    def _index(self, kind, given, value):
        if isinstance(given, types.StringLiteral) and given.literal_value in kind.options:
            return MACHINE_WORD(kind.options.index(given.literal_value))
        builder, text, found = self.builder, types.unicode_type, MACHINE_WORD(-1)
        value = self.context.cast(builder, value, given, text)
        for number, option in enumerate(kind.options):
            other = self.context.get_constant_generic(builder, text, option)
            is_it = self.call(operator.eq, [text, text], [value, other])
            found = builder.select(is_it, MACHINE_WORD(number), found)
        message = (
            "the rules have made a string for the state that trial games never saw; choose it from "
            "a constant list of all that may occur, or keep numbers"
        )
        self.require(builder.icmp_signed(">=", found, MACHINE_WORD(0)), ValueError, message)
        return found


def _fill(array, source):
    if array.shape != source.shape:
        raise ValueError("an array in the state must keep its shape")
    for i in range(array.size):
        array.flat[i] = source.flat[i]


def _update(mapping, source):
    for key, value in source.items():
        mapping[key] = value


HELPERS = _fill, _update


def verify_fit(kind, given, what):
    """Raise a problem unless a value of the type `given` can be stored without changing it."""
    given, made = types.unliteral(given), type_of(kind)
    if isinstance(given, types.Optional):
        given = given.type
    match kind:
        case kinds.Maybe():
            return given == types.none or verify_fit(kind.item, given, what)
        case kinds.Number() if isinstance(given, types.Float) and not isinstance(made, types.Float):
            raise problem(
                f"{what} would lose a fraction; start it as a float (0.0), or divide with `//`"
            )
        case kinds.Number(dtype="bool") if isinstance(given, types.Integer):
            raise problem(f"{what} is a boolean; start it as 0, or convert with `bool(...)`")
        case kinds.Number() | kinds.Bitboard():
            fits = isinstance(given, types.Boolean | types.Integer | types.Float) or given == made
            fits |= isinstance(kind, kinds.Bitboard) and isinstance(given, BitsType)
        case kinds.Array() if isinstance(given, types.Array) and given.ndim == made.ndim:
            return verify_fit(kind.item, given.dtype, what)
        case kinds.List() if is_list(given):
            return given.dtype == types.undefined or verify_fit(kind.item, given.dtype, what)
        case kinds.List() if isinstance(given, types.BaseTuple):
            return [verify_fit(kind.item, each, what) for each in given]
        case kinds.Tuple() if isinstance(given, types.BaseTuple) and len(given) == len(made):
            return [verify_fit(*pair, what) for pair in zip(kind.items, given, strict=True)]
        case kinds.Dict() if given == types.Tuple(()):
            return None
        case kinds.Dict() if isinstance(given, DictType | types.DictType):
            is_ours = isinstance(given, DictType)
            keys, values = [each.dtype for each in given.lists] if is_ours else given.keyvalue_type
            return verify_fit(kind.keys.item, keys, what), verify_fit(
                kind.values.item, values, what
            )
        case kinds.Record() if getattr(getattr(given, "kind", None), "names", None) == kind.names:
            pairs = zip(kind.fields.items, given.kind.fields.items, strict=True)
            return [verify_fit(item, type_of(other), what) for item, other in pairs]
        case _:
            fits = given == made
    if not fits:
        held = "a list" if isinstance(made, ListType) else describe(made)
        raise problem(
            f"{what} holds {held}, and here is given {describe(given)}; keep to one kind of value"
        )
    return None
