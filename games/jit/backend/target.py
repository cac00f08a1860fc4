"""Numba for a CPU and for CUDA share their types, but each keeps its own registries."""

from typing import Any, NamedTuple

from llvmlite import ir

MACHINE_WORD = ir.IntType(64)


class Target(NamedTuple):
    """A target's copies of Numba's modules."""

    extending: Any
    templates: Any
    arrayobj: Any
    models: Any
    register_model: Any


def new_array(target, context, builder, kind, data, length):
    array = context.make_array(kind)(context, builder)
    size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    data = builder.bitcast(data, array.data.type)
    target.arrayobj.populate_array(array, data, [length], [MACHINE_WORD(size)], size, meminfo=None)
    return array._getvalue()
