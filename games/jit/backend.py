# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators, allow-subclassing-any
"""Teaches Numba about games, states and bitboards. No other module touches Numba.

A game becomes a type without data: its attributes are constants and its methods are inlined, so
each kernel is specialised for one game and one choice of options.
"""

import contextlib
import hashlib
import inspect
import operator
import re
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, errors
from numba.core.typing import templates
from numba.np import arrayobj

from arena.games.errors import RulesError
from arena.games.game import RULES, Game
from arena.games.jit.bits import Bits, nth_in_word
from arena.games.jit.layout import WORD, Layout
from arena.games.jit.reach import Reach

_WORD = ir.IntType(64)
_games: dict[str, tuple[Game[Any], Layout]] = {}
_declared: set[object] = {nth_in_word}


def specialise(function: FunctionType, game: Game[Any]) -> Callable[..., Any]:
    """`function` compiled for `game`, taking packed states and then its other arguments."""
    layout = Layout(game)
    rules = Reach(game, (getattr(game, name).__func__ for name in RULES))
    kernel = Reach(game, (function,))
    name = _digest(rules.digest, layout.fields, layout.size, game.actions, game.observation_size)
    _games[name] = game, layout
    _declare(rules)
    dispatcher = _dispatcher(function, kernel, RulesType(name))

    def call(*args: Any) -> Any:
        try:
            return dispatcher(*args)
        except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
            raise RulesError(_explain(error, _games[name][0])) from error

    return call


def compile_routine(function: FunctionType) -> Callable[..., Any]:
    return _dispatcher(function, Reach(None, (function,)), None)


def _dispatcher(function: FunctionType, reach: Reach, rules: Any) -> Callable[..., Any]:
    _declare(reach)
    scope = {"__name__": __name__, "function": function, "enter": _entrance(rules)}
    entry = FunctionType(_entry.__code__, scope)
    # A cache file of its own: Numba's index is not safe when two processes add different entries.
    version = _digest(str(rules), reach.digest, numba.config.BOUNDSCHECK)
    entry.__qualname__ = f"{function.__name__}_{version}"
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, _nrt=False)(entry)
    with contextlib.suppress(RuntimeError):  # No folder can be written.
        dispatcher.enable_caching()
    return dispatcher  # type: ignore[no-any-return]


def _entry(*args):
    return function(*enter(args))  # type: ignore[name-defined]  # noqa: F821


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:20]


def _options(function: Callable[..., Any]) -> dict[str, Any]:
    """Our code neither allocates nor checks bounds. Users' code may, and is checked."""
    ours = function.__module__.startswith("arena.")
    return {
        "_nrt": not ours,
        "boundscheck": not ours or None,
        "error_model": "numpy" if ours else "python",
        "forceinline": True,
        "no_cfunc_wrapper": True,
    }


def _declare(reach: Reach) -> None:
    for function in reach.functions - _declared:
        _declared.add(function)
        extending.register_jitable(**_options(function))(function)


def _explain(error: Exception, game: Game[Any]) -> str:
    """The cause and its place in the game's file, out of Numba's pages of context."""
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    innermost = re.split(r"Error: Failed in .*", text)[-1]
    lines = [line.strip() for line in innermost.splitlines() if line.strip()]
    cause = " ".join(lines[:2]) if lines[0].startswith("No implementation") else lines[0]
    file = Path(inspect.getfile(game.apply)).name
    place = re.search(re.escape(file) + r'(?:", line | \()(\d+)', text)
    where = f" at {file}, line {place[1]}" if place else ""
    return f"{type(game).__name__} leaves Numba's subset{where}: {cause:.200}"


# Bitboards


class BitsType(types.Type):
    def __init__(self, words):
        self.machine = ir.IntType(64 * words)
        super().__init__(f"bits{64 * words}")

    def can_convert_from(self, context, other):
        return numba.core.typeconv.Conversion.safe if isinstance(other, types.Integer) else None

    def unify(self, context, other):
        return self if isinstance(other, types.Integer) else None


@extending.register_model(BitsType)
class _BitsModel(extending.models.PrimitiveModel):
    def __init__(self, manager, bits):
        super().__init__(manager, bits, bits.machine)


@extending.lower_cast(types.Integer, BitsType)
def _widen(context, builder, source, bits, value):
    return (builder.sext if source.signed else builder.zext)(value, bits.machine)


def _bits_operation(operations, arity, build, result=None):
    """Define `operations` on bitboards; integer operands are widened first."""

    def typer(*operands):
        bits = next((operand for operand in operands if isinstance(operand, BitsType)), None)
        if bits and all(o == bits or isinstance(o, types.Integer) for o in operands):
            return (result or bits)(*[bits] * arity)
        return None

    class Template(templates.AbstractTemplate):
        def generic(self, args, kws):
            return typer(*args)

    for operation in operations:
        templates.infer_global(operation)(type("Bits", (Template,), {"key": operation}))
        lower = extending.lower_builtin(operation, *[BitsType] * arity)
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
_bits_operation([int], 1, lambda ir, bits: ir.trunc(bits, _WORD), types.int64)
_bits_operation([bool], 1, cgutils.is_not_null, types.boolean)


@templates.infer_getattr
class _BitsAttributes(templates.AttributeTemplate):
    key = BitsType

    @templates.bound_function("bits.bit_count")
    def resolve_bit_count(self, bits, args, kws):
        return types.int64()


@templates.infer_getattr
class _IntegerAttributes(_BitsAttributes):
    key = types.int64


@extending.lower_builtin("bits.bit_count", BitsType)
@extending.lower_builtin("bits.bit_count", types.int64)
def _bit_count(context, builder, signature, args):
    return builder.trunc(builder.ctpop(args[0]), _WORD)


@extending.intrinsic
def _deposit(context, bits, skip):
    def build(context, builder, signature, args):
        kind = ir.FunctionType(_WORD, [_WORD, _WORD])
        pdep = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64")
        bit = builder.call(pdep, [builder.shl(_WORD(1), args[1]), builder.trunc(args[0], _WORD)])
        return builder.cttz(bit, cgutils.true_bit)

    return types.int64(bits, types.int64), build


@extending.overload(nth_in_word, jit_options=_options(nth_in_word), strict=False)
def _nth_in_word(bits, skip):
    """One instruction where the processor has it: the loop's exit is hard to predict."""
    features = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()[2]
    return (lambda bits, skip: _deposit(bits, skip)) if "+bmi2" in features else nth_in_word


# States


class StateType(types.Record):
    """A record whose fields may be bitboards, which NumPy has no name for."""

    @property
    def dtype(self):
        return np.dtype((np.void, self.size))

    def typeof(self, key):
        if key not in self.fields:
            raise errors.TypingError(f"the state has no field {key}; `start` must create it")
        return super().typeof(key)


@extending.lower_setattr_generic(StateType)
def _set_field(context, builder, signature, args, name):
    state, value = signature.args
    if isinstance(value, types.Float) and isinstance(state.typeof(name), types.Integer):
        raise errors.TypingError(f"state.{name} would lose its fraction; start it as a float")
    return arrayobj.record_setattr(context, builder, signature, args, name)


extending.register_model(StateType)(extending.models.RecordModel)


def _state_type(layout: Layout) -> StateType:
    fields = []
    for name, offset, dtype, shape in layout.fields:
        kind = BitsType(layout.bit_words) if dtype is None else numba.from_dtype(dtype)
        fields.append(
            (name, {"type": types.NestedArray(kind, shape) if shape else kind, "offset": offset})
        )
    return StateType(fields, layout.size, aligned=False)


def _array(context, builder, kind, data, length):
    array = context.make_array(kind)(context, builder)
    size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    data = builder.bitcast(data, array.data.type)
    arrayobj.populate_array(array, data, [length], [_WORD(size)], size, meminfo=None)
    return array._getvalue()


class ForwardArray(types.Array):
    """An array that is never indexed from its end, which spares a test at every access."""

    def __init__(self, array):
        super().__init__(array.dtype, array.ndim, array.layout, name=f"forward {array.name}")

    @property
    def key(self):
        return self.name


extending.register_model(ForwardArray)(extending.models.ArrayModel)


def _unsigned_index(generic):
    def lower(context, builder, signature, args):
        array, index, *rest = signature.args
        unsigned = context.cast(builder, args[1], index, types.uintp)
        signature = signature.return_type(array, types.uintp, *rest)
        return generic(context, builder, signature, [args[0], unsigned, *args[2:]])

    return lower


extending.lower_builtin(operator.getitem, ForwardArray, types.Integer)(
    _unsigned_index(arrayobj.getitem_arraynd_intp)
)
extending.lower_builtin(operator.setitem, ForwardArray, types.Integer, types.Any)(
    _unsigned_index(arrayobj.setitem_array)
)


def _forward(kind):
    if isinstance(kind, types.BaseTuple):
        members = [_forward(member) for member in kind]
        return types.BaseTuple.from_types(members, getattr(kind, "instance_class", None))
    return ForwardArray(kind) if isinstance(kind, types.Array) and kind.ndim == 1 else kind


def _entrance(rules):
    """An intrinsic that puts any game before the arguments, and sees packed words as states."""

    @extending.intrinsic
    def enter(context, given):
        if rules is None:
            return _forward(given)(given), lambda context, builder, signature, args: args[0]
        states = ForwardArray(types.Array(_state_type(_games[rules.digest][1]), 1, "C"))

        def build(context, builder, signature, args):
            words, *rest = cgutils.unpack_tuple(builder, args[0])
            packed = context.make_array(given[0])(context, builder, words)
            count = builder.extract_value(packed.shape, 0)
            view = _array(context, builder, states, packed.data, count)
            values = [context.get_dummy_value(), view, *rest]
            return context.make_tuple(builder, signature.return_type, values)

        return types.Tuple([rules, states, *_forward(given)[1:]])(given), build

    return enter


# Games


class RulesType(types.Dummy):
    def __init__(self, digest):
        self.digest = digest
        super().__init__(f"Game_{digest}")


extending.register_model(RulesType)(extending.models.OpaqueModel)


class _MethodType(types.BoundFunction):
    def get_impl_key(self, signature):
        return self.typing_key.get_impl_key(signature)


def _constant(rules, name):
    value = getattr(_games[rules.digest][0], name, None)
    return np.array(value) if isinstance(value, list) else value


def _type_of(context, rules, value):
    if isinstance(value, Bits):
        return BitsType(_games[rules.digest][1].bit_words)
    if type(value) is tuple:
        return types.BaseTuple.from_types([_type_of(context, rules, item) for item in value])
    return context.resolve_value_type(value)


@templates.infer_getattr
class _RulesAttributes(templates.AttributeTemplate):
    key = RulesType

    @templates.bound_function("rules.copy")
    def resolve_copy(self, rules, args, kws):
        return args[0](*args)

    @templates.bound_function("rules.key")
    def resolve_key(self, rules, args, kws):
        return types.int64(*args)

    @templates.bound_function("rules.move_buffer")
    def resolve_move_buffer(self, rules, args, kws):
        return types.int64[::1]()

    @templates.bound_function("rules.observation_buffer")
    def resolve_observation_buffer(self, rules, args, kws):
        return types.float32[::1]()

    def generic_resolve(self, rules, name):
        value = _constant(rules, name)
        if not inspect.ismethod(value):
            return None if value is None else _type_of(self.context, rules, value)
        callee = self.context.resolve_value_type(value.__func__)

        class Method(templates.AbstractTemplate):
            key = callee

            def generic(self, args, kws):
                return callee.get_call_type(self.context, (rules, *args), kws).as_method()

        return _MethodType(Method, rules)


@extending.lower_getattr_generic(RulesType)
def _get_constant(context, builder, rules, _, name):
    def lower(kind, value):
        if isinstance(kind, BitsType):
            return kind.machine(int(value))
        if isinstance(kind, types.BaseTuple):
            return context.make_tuple(builder, kind, list(map(lower, kind, value)))
        return context.get_constant_generic(builder, kind, value)

    value = _constant(rules, name)
    return lower(_type_of(context.typing_context, rules, value), value)


@extending.lower_builtin("rules.copy", RulesType, StateType)
def _copy(context, builder, signature, args):
    """A copy on the caller's stack, where LLVM can keep its fields in registers."""
    size = signature.return_type.size
    twin = cgutils.alloca_once(builder, ir.ArrayType(_WORD, size // WORD))
    cgutils.raw_memcpy(builder, twin, args[1], _WORD(size), 1)
    return builder.bitcast(twin, args[1].type)


@extending.lower_builtin("rules.key", RulesType, StateType)
def _key(context, builder, signature, args):
    words = builder.bitcast(args[1], _WORD.as_pointer())
    key = cgutils.alloca_once_value(builder, _WORD(1))
    with cgutils.for_range(builder, _WORD(signature.args[1].size // WORD)) as loop:
        mixed = builder.xor(builder.load(key), builder.load(builder.gep(words, [loop.index])))
        for _ in range(2):
            mixed = builder.mul(mixed, _WORD(0x2545F4914F6CDD1D))
            mixed = builder.xor(mixed, builder.lshr(mixed, _WORD(32)))
        builder.store(mixed, key)
    return builder.load(key)


@extending.lower_builtin("rules.move_buffer", RulesType)
def _move_buffer(context, builder, signature, args):
    length = _constant(signature.args[0], "actions")
    with builder.goto_entry_block():
        data = builder.alloca(ir.ArrayType(_WORD, length))  # Not zeroed, unlike `alloca_once`.
    return _array(context, builder, signature.return_type, data, _WORD(length))


@extending.lower_builtin("rules.observation_buffer", RulesType)
def _observation_buffer(context, builder, signature, args):
    length = _constant(signature.args[0], "observation_size")
    data = cgutils.alloca_once(builder, ir.ArrayType(ir.FloatType(), length), zfill=True)
    return _array(context, builder, signature.return_type, data, _WORD(length))
