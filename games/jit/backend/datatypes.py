"""Numba's type for each kind of value. Lists, dicts and objects are pointers into memory."""

import functools
from enum import Enum

import numba
import numpy as np
from numba import types

from arena.games.jit import kinds
from arena.games.jit.backend.bitboards import BitsType
from arena.games.jit.cache import digest
from arena.games.jit.reach import Reach, is_users


class _Named(types.Type):
    """Named by content, so that a file that is run again gives the same types."""

    def __init__(self, kind, writable=True):
        self.kind, self.writable = kind, writable
        classes = [_class_of(part) for part in kinds.parts(kind)]
        users = [_identity(cls) for cls in classes if cls and is_users(cls)]
        types.Type.__init__(self, f"{type(self).__name__}_{digest(kind, users, writable)}")

    @property
    def key(self):
        return self.name


def _class_of(kind):
    if isinstance(kind, kinds.Choice) and isinstance(kind.options[0], Enum):
        return type(kind.options[0])
    return getattr(kind, "cls", None)


@functools.cache
def _identity(cls):
    return Reach(
        None, [cls, *(item for name, item in vars(cls).items() if name[:2] != "__")]
    ).digest


class RecordType(_Named):
    mutable = True

    @property
    def size(self):
        return self.kind.size

    @property
    def dtype(self):
        return np.dtype((np.void, self.size))


class MemberType(_Named, types.Hashable):
    """Of an Enum."""


class ListType(_Named, types.Sequence):
    """`kind` is that of its items. Lists of any capacity have one type."""

    mutable = True

    @property
    def dtype(self):
        return type_of(self.kind, self.writable)

    @property
    def iterator_type(self):
        return ListIterator(self)

    def unify(self, typing, other):
        """One that is only read may stand beside a new list, as a copy."""
        is_alike = is_list(other) and other.dtype in (self.dtype, types.undefined)
        return types.List(self.dtype) if is_alike and not self.writable else None


class ListIterator(types.SimpleIteratorType):
    def __init__(self, items):
        self.items = items
        super().__init__(f"iter({items})", items.dtype)


class DictType(_Named, types.IterableType):
    """`kind` is a tuple of its keys' and its values' kinds."""

    mutable = True

    @property
    def lists(self):
        return [ListType(kind, self.writable) for kind in self.kind.items]

    @property
    def iterator_type(self):
        return self.lists[0].iterator_type


def type_of(kind, writable=True):
    match kind:
        case kinds.Number():
            return numba.from_dtype(np.dtype(kind.dtype))
        case kinds.Bitboard():
            return BitsType(kind.words)
        case kinds.Choice():
            return MemberType(kind) if _class_of(kind) else types.unicode_type
        case kinds.Maybe():
            return types.Optional(type_of(kind.item, writable))
        case kinds.Array():
            return types.Array(type_of(kind.item), len(kind.shape), "C", readonly=not writable)
        case kinds.List():
            return ListType(kind.item, writable)
        case kinds.Dict():
            return DictType(kinds.Tuple((kind.keys.item, kind.values.item)), writable)
        case kinds.Tuple():
            return types.BaseTuple.from_types([type_of(k, writable) for k in kind.items], kind.cls)
        case kinds.Record():
            return RecordType(kind, writable)
    raise TypeError(kind)


def is_list(kind):
    return isinstance(kind, ListType | types.List)


def describe(kind):
    """In Python's words."""
    kind = types.unliteral(kind)
    match kind:
        case types.Optional():
            return f"{describe(kind.type)} or None"
        case ListType(writable=False) | DictType(writable=False) | RecordType(writable=False):
            return "a constant " + _WORDS[type(kind)].split()[1]
        case types.Array(mutable=False):
            return "a constant array"
        case types.Tuple():
            return "a tuple of mixed kinds"
        case types.UniTuple():
            return f"a tuple of {len(kind)}"
        case ListType():
            return "a list in the state"
    return next((word for cls, word in _WORDS.items() if isinstance(kind, cls)), "an object")


_WORDS = {
    types.Boolean: "a boolean",
    types.Integer: "an integer",
    BitsType: "an integer",
    types.Float: "a float",
    types.NoneType: "None",
    types.UnicodeType: "a string",
    types.Array: "an array",
    types.BaseTuple: "a tuple",
    types.List: "a list",
    types.LiteralList: "a list of mixed kinds",
    ListType: "a list",
    types.Set: "a set",
    types.DictType: "a dict",
    DictType: "a dict",
    RecordType: "an object",
    MemberType: "a member of an Enum",
    types.RangeType: "a range",
    types.IteratorType: "an iterator",
    types.Callable: "a function",
    types.Module: "a module",
}
