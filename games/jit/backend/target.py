"""Numba for a CPU and for CUDA share their types, but each keeps its own registries."""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types

MACHINE_WORD = ir.IntType(64)


class Target(NamedTuple):
    """A target's copies of Numba's modules."""

    name: str
    extending: Any
    templates: Any
    arrayobj: Any
    imputils: Any
    models: Any
    register_model: Any

    def owns(self, context):
        """CUDA's contexts also see all that the CPU has been taught."""
        return type(context).__module__.startswith("numba.cuda") == (self.name == "cuda")

    def builtin(self, function, *pattern):
        """Decorates what an intrinsic would be, as `function` for one class of first argument.

        Unlike an overload, it needs no function of its own to be compiled.
        """

        target = self

        def register(define):
            class Template(self.templates.AbstractTemplate):
                key = function

                def generic(self, args, kws):
                    is_ours = len(args) == len(pattern) and isinstance(args[0], pattern[0])
                    found = is_ours and target.owns(self.context) and define(self.context, *args)
                    return found[0] if found else None

            @self.extending.lower_builtin(function, *pattern)
            def _lower(context, builder, signature, args):
                build = define(context.typing_context, *signature.args)[1]
                return build(context, builder, signature, args)

            self.templates.infer_global(function, types.Function(Template))

        return register


def new_array(target, context, builder, kind, data, length):
    array = context.make_array(kind)(context, builder)
    size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    data = builder.bitcast(data, array.data.type)
    target.arrayobj.populate_array(array, data, [length], [MACHINE_WORD(size)], size, meminfo=None)
    return array._getvalue()
