"""Packed words seen as states, and arrays that are never indexed from their end."""

import operator

import numba
import numpy as np
from numba import types
from numba.core import cgutils, errors

from arena.games.jit.backend.bitboards import BitsType
from arena.games.jit.backend.target import MACHINE_WORD
from arena.games.jit.layout import WORD, Layout


class StateType(types.Record):
    """A record whose fields may be bitboards, which NumPy has no name for."""

    @property
    def dtype(self):
        return np.dtype((np.void, self.size))

    def typeof(self, key):
        if key not in self.fields:
            raise errors.TypingError(f"the state has no field {key}; `start` must create it")
        return super().typeof(key)


def state_type(layout: Layout) -> StateType:
    fields = []
    for name, offset, dtype, shape in layout.fields:
        kind = BitsType(layout.bit_words) if dtype is None else numba.from_dtype(dtype)
        fields.append(
            (name, {"type": types.NestedArray(kind, shape) if shape else kind, "offset": offset})
        )
    return StateType(fields, layout.size, aligned=True)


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


def teach(target):
    @target.extending.lower_setattr_generic(StateType)
    def _set_field(context, builder, signature, args, name):
        state, value = signature.args
        if isinstance(value, types.Float) and isinstance(state.typeof(name), types.Integer):
            raise errors.TypingError(f"state.{name} would lose its fraction; start it as a float")
        return target.arrayobj.record_setattr(context, builder, signature, args, name)

    target.register_model(StateType)(target.models.RecordModel)

    target.register_model(ForwardArray)(target.models.ArrayModel)

    target.extending.lower_builtin(operator.getitem, ForwardArray, types.Integer)(
        _unsigned_index(target.arrayobj.getitem_arraynd_intp)
    )
    target.extending.lower_builtin(operator.setitem, ForwardArray, types.Integer, types.Any)(
        _unsigned_index(target.arrayobj.setitem_array)
    )

    @target.extending.lower_builtin(operator.setitem, ForwardArray, types.Integer, StateType)
    def _set_state(context, builder, signature, args):
        """Numba would move it as one value, and LLVM takes minutes over a large one."""
        array, index, state = signature.args
        find = _unsigned_index(target.arrayobj.getitem_arraynd_intp)
        place = find(context, builder, state(array, index), args[:2])
        cgutils.raw_memcpy(builder, place, args[2], MACHINE_WORD(state.size), 1, align=WORD)
