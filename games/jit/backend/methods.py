"""Python's operations on lists and dicts, written in terms of their primitives.

An operator's function is given the types of its arguments, and returns the code for those.
"""

import functools
import operator
from typing import Any

from numba import types

from arena.games.jit.backend import operations
from arena.games.jit.backend.containers import as_lists, number_of, resize
from arena.games.jit.backend.datatypes import DictType, ListType, MemberType, RecordType, is_list
from arena.games.jit.backend.memory import Memory
from arena.games.jit.backend.operations import equal, find, points_into_memory, snapshot, some


def _refill(items, source):
    if len(items) != len(source):
        resize(items, len(source))
    for i in range(len(source)):
        items[i] = source[i]


def _get_item(items, index):
    if isinstance(items, ListType) and isinstance(index, types.SliceType):
        return lambda items, index: [items[i] for i in range(*index.indices(len(items)))]
    if isinstance(items, DictType):

        def get(items, index):
            keys, values = as_lists(items)
            i = find(keys, index)
            if i < 0:
                raise KeyError("the dict has no such key")
            return values[i]

        return get
    return None


def _set_item(items, index, value):
    def set_slice(items, index, value):
        changed = snapshot(items)
        changed[index] = snapshot(list(value))
        _refill(items, changed)

    def set_key(items, index, value):
        keys, values = as_lists(items)
        i = find(keys, index)
        if i < 0:
            keys.append(index)
            values.append(value)
        else:
            values[i] = value

    if isinstance(items, ListType) and isinstance(index, types.SliceType):
        return set_slice
    return set_key if isinstance(items, DictType) else None


def _delete_item(items, index):
    def delete_slice(items, index):
        changed = snapshot(items)
        del changed[index]
        _refill(items, changed)

    def delete(items, index):
        items.pop(index)

    if isinstance(items, ListType) and isinstance(index, types.SliceType):
        return delete_slice
    return delete if isinstance(items, ListType | DictType) else None


def _joined(a, b):
    if is_list(a) and is_list(b) and ListType in (type(a), type(b)):
        if points_into_memory(a.dtype):
            return lambda a, b: snapshot(a) + snapshot(b)
        return lambda a, b: list(a) + list(b)
    return None


def _extended(a, b):
    def extend(a, b):
        a.extend(b)
        return a

    return extend if is_list(a) and ListType in (type(a), type(b)) else None


def _repeated(a, b):
    return (lambda a, b: list(a) * b) if isinstance(a, ListType) else None


def _truth(value):
    if isinstance(value, types.Optional):
        return lambda value: value is not None and bool(some(value))
    if isinstance(value, MemberType | RecordType):
        return lambda value: True
    return (lambda value: len(value) > 0) if isinstance(value, DictType) else None


def _falsity(value):
    is_ours = isinstance(value, ListType | DictType | MemberType | RecordType | types.List)
    return (lambda value: not bool(value)) if is_ours or isinstance(value, types.Optional) else None


_METHODS: list[tuple[type, str, Any]] = []


def _method_of(cls):
    """For a function that is named as `_list_pop` is."""

    def note(code):
        _METHODS.append((cls, code.__name__.rpartition("_")[2], code))
        return code

    return note


@_method_of(ListType)
def _list_append(items, item):
    resize(items, len(items) + 1)
    items[-1] = item


@_method_of(ListType)
def _list_pop(items, index=-1):
    item, last = snapshot(items[index]), len(items) - 1
    for i in range(index if index >= 0 else index + last + 1, last):
        items[i] = items[i + 1]
    resize(items, last)
    return item


@_method_of(ListType)
def _list_index(items, item):
    i = find(items, item)
    if i < 0:
        raise ValueError("the item is not in the list")
    return i


@_method_of(ListType)
def _list_count(items, item):
    total = 0
    for each in items:
        total += equal(each, item)
    return total


@_method_of(ListType)
def _list_remove(items, item):
    items.pop(items.index(item))


@_method_of(ListType)
def _list_clear(items):
    resize(items, 0)


@_method_of(ListType)
def _list_copy(items):
    return list(items)


@_method_of(ListType)
def _list_extend(items, more):
    for item in list(more):
        items.append(item)


@_method_of(ListType)
def _list_insert(items, index, item):
    changed = snapshot(items)
    changed.insert(index, snapshot(item))
    _refill(items, changed)


@_method_of(ListType)
def _list_reverse(items):
    _refill(items, snapshot(items)[::-1])


@_method_of(ListType)
def _list_sort(items, reverse=False):
    _refill(items, sorted(snapshot(items), reverse=reverse))


@_method_of(DictType)
def _dict_keys(mapping):
    return as_lists(mapping)[0]


@_method_of(DictType)
def _dict_values(mapping):
    return as_lists(mapping)[1]


@_method_of(DictType)
def _dict_get(mapping, key, default=None):
    keys, values = as_lists(mapping)
    i = find(keys, key)
    return default if i < 0 else values[i]


@_method_of(DictType)
def _dict_pop(mapping, key):
    keys, values = as_lists(mapping)
    i = keys.index(key)
    keys.pop(i)
    return values.pop(i)


@_method_of(DictType)
def _dict_clear(mapping):
    keys, values = as_lists(mapping)
    keys.clear()
    values.clear()


@_method_of(types.List)
def _deque_popleft(items):
    """A deque is compiled as a list."""
    return items.pop(0)


@_method_of(types.List)
def _deque_appendleft(items, item):
    items.insert(0, item)


def teach(target, options):
    settings = {"jit_options": options, "strict": False, "target": target.name}

    def overload(function, choose):
        target.extending.overload(function, **settings)(choose)

    def overload_method(cls, name, code):
        register = target.extending.overload_method(cls, name, **settings)
        register(functools.wraps(code)(lambda *args, **named: code))

    operations.teach(target, overload)
    for helper in (find, _refill):
        target.extending.register_jitable(**options)(helper)
    overload(operator.getitem, _get_item)
    overload(operator.setitem, _set_item)
    overload(operator.delitem, _delete_item)
    overload(operator.add, _joined)
    overload(operator.iadd, _extended)
    overload(operator.mul, _repeated)
    for cls in (types.Optional, DictType, MemberType, RecordType):
        target.extending.lower_builtin(bool, cls)(
            lambda context, builder, signature, args: Memory(target, context, builder).call(
                operator.truth, signature.args, args
            )
        )
    overload(operator.truth, _truth)
    overload(operator.not_, _falsity)
    overload(len, lambda x: (lambda x: len(as_lists(x)[0])) if isinstance(x, DictType) else None)
    overload_method(MemberType, "__hash__", lambda member: number_of(member))
    for method in _METHODS:
        overload_method(*method)
