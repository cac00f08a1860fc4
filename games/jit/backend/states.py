"""Packed words seen as states, and arrays that are never indexed from their end."""

import difflib
import operator

from numba import types
from numba.core import cgutils

from arena.games.jit.backend.containers import CONSTANT
from arena.games.jit.backend.datatypes import RecordType, type_of
from arena.games.jit.backend.memory import Memory, verify_fit
from arena.games.jit.backend.problems import problem
from arena.games.jit.backend.target import MACHINE_WORD
from arena.games.jit.kinds import WORD, Unfit


def field(record, name):
    """Its kind and offset."""
    if name not in record.kind.names:
        near = difflib.get_close_matches(name, record.kind.names, n=1)
        advice = f"did you mean `{near[0]}`? If not, give" if near else "give"
        raise problem(f"the state has no field `{name}`; {advice} it a first value in `start`")
    kind, offset = record.kind.place(name)
    if isinstance(kind, Unfit):
        raise problem("")
    return kind, offset


def setter(target, name):
    """Numba's own assignment would first convert the value, and so lose a fraction unseen."""

    @target.extending.intrinsic
    def set_field(typing, record, given):
        if not isinstance(record, RecordType) or not record.writable:
            raise problem(CONSTANT)
        kind, offset = field(record, name)
        verify_fit(kind, given, f"`{name}`")

        def build(context, builder, signature, args):
            memory = Memory(target, context, builder)
            memory.store(kind, memory.at(args[0], offset), given, args[1])
            return context.get_dummy_value()

        return types.none(record, given), build

    return set_field


class ForwardArray(types.Array):
    """An array that is never indexed from its end, which spares a test at every access."""

    def __init__(self, array):
        super().__init__(array.dtype, array.ndim, array.layout, name=f"forward {array.name}")

    @property
    def key(self):
        return self.name


def forward(kind):
    if isinstance(kind, types.BaseTuple):
        members = [forward(member) for member in kind]
        return types.BaseTuple.from_types(members, getattr(kind, "instance_class", None))
    return ForwardArray(kind) if isinstance(kind, types.Array) and kind.ndim == 1 else kind


def _unsigned_index(generic):
    def lower(context, builder, signature, args):
        array, index, *rest = signature.args
        unsigned = context.cast(builder, args[1], index, types.uintp)
        signature = signature.return_type(array, types.uintp, *rest)
        return generic(context, builder, signature, [args[0], unsigned, *args[2:]])

    return lower


def teach(target, attributes):
    @target.templates.infer_getattr
    class _RecordAttributes(target.templates.AttributeTemplate):
        key = RecordType

        def generic_resolve(self, record, name):
            if not target.owns(self.context):
                return None
            if name not in record.kind.names and hasattr(record.kind.cls, name):
                return attributes.type_of(self.context, record, getattr(record.kind.cls, name))
            return type_of(field(record, name)[0], record.writable)

    @target.extending.lower_getattr_generic(RecordType)
    def _get_field(context, builder, record, value, name):
        memory = Memory(target, context, builder)
        if name not in record.kind.names:
            return attributes.lower(memory, record, value, getattr(record.kind.cls, name))
        kind, offset = field(record, name)
        return memory.load(kind, memory.at(value, offset), record.writable)

    @target.extending.lower_setattr_generic(RecordType)
    def _set_field(context, builder, signature, args, name):
        memory, (record, given) = Memory(target, context, builder), signature.args
        kind, offset = field(record, name)
        memory.store(kind, memory.at(args[0], offset), given, args[1])

    target.register_model(ForwardArray)(target.models.ArrayModel)

    target.extending.lower_builtin(operator.getitem, ForwardArray, types.Integer)(
        _unsigned_index(target.arrayobj.getitem_arraynd_intp)
    )
    target.extending.lower_builtin(operator.setitem, ForwardArray, types.Integer, types.Any)(
        _unsigned_index(target.arrayobj.setitem_array)
    )

    @target.extending.lower_builtin(operator.setitem, ForwardArray, types.Integer, RecordType)
    def _set_state(context, builder, signature, args):
        """Numba would move it as one value, and LLVM takes minutes over a large one."""
        array, index, state = signature.args
        find = _unsigned_index(target.arrayobj.getitem_arraynd_intp)
        place = find(context, builder, state(array, index), args[:2])
        cgutils.raw_memcpy(builder, place, args[2], MACHINE_WORD(state.size), 1, align=WORD)
