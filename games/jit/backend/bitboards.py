"""Integers of any number of words."""

import functools
import operator

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils

from arena.games.jit.backend.target import MACHINE_WORD


class BitsType(types.Type):
    def __init__(self, words):
        self.machine, self.words = ir.IntType(64 * words), ir.ArrayType(MACHINE_WORD, words)
        self.bitwidth = 64 * words
        super().__init__(f"bits{self.bitwidth}")

    def can_convert_from(self, context, other):
        return numba.core.typeconv.Conversion.safe if isinstance(other, types.Integer) else None

    def unify(self, context, other):
        return self if isinstance(other, types.Integer) else None


def _words(builder, bits):
    shifts = map(bits.type, range(0, bits.type.width, 64))
    return [builder.trunc(builder.lshr(bits, shift), MACHINE_WORD) for shift in shifts]


def teach(target):
    @target.register_model(BitsType)
    class _BitsModel(target.models.PrimitiveModel):
        """In memory it is separate words: a GPU would want a wide integer aligned to its size."""

        def __init__(self, manager, bits):
            super().__init__(manager, bits, bits.machine)

        def get_data_type(self):
            return self.fe_type.words

        def as_data(self, builder, value):
            return cgutils.pack_array(builder, _words(builder, value))

        def from_data(self, builder, words):
            value = self.be_type(0)
            for i in range(words.type.count):
                word = builder.zext(builder.extract_value(words, i), self.be_type)
                value = builder.or_(value, builder.shl(word, self.be_type(64 * i)))
            return value

    @target.extending.lower_cast(types.Integer, BitsType)
    def _widen(context, builder, source, bits, value):
        return (builder.sext if source.signed else builder.zext)(value, bits.machine)

    def _bits_operation(operations, arity, build, result=None):
        """Define `operations` on bitboards; integer operands are widened first."""

        def typer(*operands):
            bits = next((operand for operand in operands if isinstance(operand, BitsType)), None)
            if bits and all(o == bits or isinstance(o, types.Integer) for o in operands):
                return (result or bits)(*[bits] * arity)
            return None

        class Template(target.templates.AbstractTemplate):
            def generic(self, args, kws):
                return typer(*args)

        for operation in operations:
            target.templates.infer_global(operation)(type("Bits", (Template,), {"key": operation}))
            lower = target.extending.lower_builtin(operation, *[BitsType] * arity)
            lower(lambda context, builder, signature, args: build(builder, *args))

    for _name, _instruction in {
        "and_": "and_", "or_": "or_", "xor": "xor", "add": "add", "sub": "sub", "mul": "mul",
        "lshift": "shl", "rshift": "lshr",
    }.items():  # fmt: skip
        _pair = getattr(operator, _name), getattr(operator, "i" + _name.rstrip("_"))
        _bits_operation(_pair, 2, getattr(ir.IRBuilder, _instruction))
    _bits_operation([operator.invert], 1, ir.IRBuilder.not_)
    _bits_operation([operator.eq], 2, lambda ir, a, b: ir.icmp_unsigned("==", a, b), types.boolean)
    _bits_operation([operator.ne], 2, lambda ir, a, b: ir.icmp_unsigned("!=", a, b), types.boolean)
    _bits_operation([int], 1, lambda ir, bits: ir.trunc(bits, MACHINE_WORD), types.int64)
    _bits_operation([bool], 1, cgutils.is_not_null, types.boolean)
    _bits_operation([operator.not_], 1, cgutils.is_null, types.boolean)

    @target.templates.infer_getattr
    class _BitsAttributes(target.templates.AttributeTemplate):
        key = BitsType

        @target.templates.bound_function("bits.bit_count")
        def resolve_bit_count(self, bits, args, kws):
            return types.int64()

    @target.templates.infer_getattr
    class _IntegerAttributes(_BitsAttributes):
        key = types.Integer

        def resolve_value(self, number):
            """An IntEnum's members are compiled as their numbers."""
            return types.unliteral(number)

    target.extending.lower_getattr(types.Integer, "value")(lambda context, builder, _, value: value)

    @target.extending.lower_builtin("bits.bit_count", BitsType)
    def _bit_count(context, builder, signature, args):
        return functools.reduce(builder.add, map(builder.ctpop, _words(builder, args[0])))

    @target.extending.lower_builtin("bits.bit_count", types.Integer)
    def _bit_count_of_word(context, builder, signature, args):
        return builder.ctpop(context.cast(builder, args[0], signature.args[0], types.int64))
