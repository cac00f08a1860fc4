"""Operations that mean in compiled code what they do in Python, whatever they are given.

Each is a stub that compiled code calls. For simple types it stands for one of Numba's operators,
and costs no compiling. Otherwise a function of the types, named in `teach`, gives its code.
"""

import operator

import numpy as np
from numba import types

from arena.games.jit.backend.containers import as_lists, number_of, stub
from arena.games.jit.backend.datatypes import DictType, ListType, MemberType, RecordType, is_list
from arena.games.jit.backend.memory import Memory
from arena.games.jit.backend.problems import problem

equal = stub("equal")
"""`==`, where Numba's would fail on None or on a list."""
unequal = stub("unequal")
contains = stub("contains")
snapshot = stub("snapshot")
"""A copy that outlives any change to the place where the value lies."""
as_array = stub("as_array")
"""For NumPy's functions, which in Python take lists too."""
read_only = stub("read_only")
some = stub("some")
"""A value that is known not to be None."""


def find(items, item):
    for i in range(len(items)):
        if equal(items[i], item):
            return i
    return -1


def points_into_memory(kind):
    if isinstance(kind, types.BaseTuple):
        return any(map(points_into_memory, kind))
    if isinstance(kind, types.List | types.Optional):
        return points_into_memory(kind.dtype if is_list(kind) else kind.type)
    return isinstance(kind, ListType | DictType | RecordType | types.Array)


def _is_simple(kind):
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_simple, kind))
    return not is_list(kind) and not isinstance(kind, types.Optional | types.NoneType | MemberType)


def _equal(a, b):
    def optionals(a, b):
        if a is None or b is None:
            return a is None and b is None
        return equal(some(a), some(b))

    def sequences(a, b):
        is_equal = len(a) == len(b)
        for i in range(len(a)):
            is_equal = is_equal and equal(a[i], b[i])
        return is_equal

    if types.none in (a, b):
        return lambda a, b: a is None and b is None
    if isinstance(a, types.Optional) or isinstance(b, types.Optional):
        return optionals
    if isinstance(a, MemberType) and a == b:
        return lambda a, b: number_of(a) == number_of(b)
    if not all(is_list(each) or isinstance(each, types.BaseTuple) for each in (a, b)):
        return lambda a, b: False
    if types.Tuple(()) in (a, b):
        return lambda a, b: len(a) == len(b)
    if isinstance(a, types.BaseTuple) and isinstance(b, types.BaseTuple):
        return lambda a, b: equal(a[0], b[0]) and equal(a[1:], b[1:])
    return sequences


def _unequal(a, b):
    return lambda a, b: not equal(a, b)


def _contains(items, item):
    if isinstance(items, DictType):
        return lambda items, item: find(as_lists(items)[0], item) >= 0
    if items == types.Tuple(()):
        return lambda items, item: False
    if isinstance(items, types.Tuple):  # Its items differ in type, so no loop can go through them.
        return lambda items, item: equal(items[0], item) or contains(items[1:], item)
    return lambda items, item: find(items, item) >= 0


def _snapshot(value):
    if is_list(value):
        return lambda value: [snapshot(item) for item in value]
    if isinstance(value, types.Array):
        return lambda value: value.copy()
    if isinstance(value, types.Optional):
        return lambda value: None if value is None else snapshot(some(value))
    if isinstance(value, types.BaseTuple):
        return lambda value: (snapshot(value[0]),) + snapshot(value[1:])  # noqa: RUF005
    raise problem(
        "an object or dict of the state cannot be copied or moved. Copy a whole state with "
        "`self.copy(state)`, and keep cards and pieces as numbers or NamedTuples"
    )


def _as_array(value):
    return lambda value: np.array(value)


def teach(target, overload):
    def define(function, general, needs_general, simple=None):
        """Without a `simple` operator, a simple value is given back as it is."""
        overload(general, general)

        @target.builtin(function, *[types.Type] * general.__code__.co_argcount)
        def _define(typing, *given):
            def build(context, builder, signature, args):
                if callee is None:
                    return target.imputils.impl_ret_borrowed(context, builder, given[0], args[0])
                return Memory(target, context, builder).call(callee, given, args)

            if (callee := general if needs_general(*given) else simple) is None:
                return given[0](*given), build
            found = typing.resolve_function_type(typing.resolve_value_type(callee), given, {})
            return found.return_type(*given), build

    def is_searched(items, item):
        return is_list(items) or isinstance(items, DictType | types.BaseTuple)

    define(equal, _equal, lambda a, b: not (_is_simple(a) and _is_simple(b)), operator.eq)
    define(unequal, _unequal, lambda a, b: not (_is_simple(a) and _is_simple(b)), operator.ne)
    define(contains, _contains, is_searched, operator.contains)
    define(snapshot, _snapshot, lambda value: is_list(value) or points_into_memory(value))
    define(as_array, _as_array, is_list)
    overload(operator.eq, lambda a, b: _equal(a, b) if isinstance(a, MemberType) else None)

    @target.builtin(read_only, types.Type)
    def _read_only(typing, value):
        def build(context, builder, signature, args):
            return target.imputils.impl_ret_borrowed(context, builder, value, args[0])

        is_flat = isinstance(value, ListType) and not points_into_memory(value.dtype)
        return (ListType(value.kind, writable=False) if is_flat else value)(value), build

    @target.extending.lower_cast(ListType, types.List)
    def _as_new_list(context, builder, source, made, value):
        return Memory(target, context, builder).call(list, [source], [value])

    @target.builtin(some, types.Type)
    def _some(typing, value):
        def build(context, builder, signature, args):
            return target.imputils.impl_ret_borrowed(context, builder, plain, args[0])

        plain = value.type if isinstance(value, types.Optional) else value
        return None if value == types.none else (plain(plain), build)  # More may yet be inferred.
