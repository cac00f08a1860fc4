"""Finds the kind of a Python value, and the kind that covers several."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from arena.games.jit.bits import Bits
from arena.games.jit.kinds import (
    INTEGER,
    Array,
    Bitboard,
    Choice,
    Dict,
    Kind,
    List,
    Maybe,
    Number,
    Record,
    Tuple,
    Unfit,
    Unknown,
    parts,
)
from arena.games.jit.reach import attributes, is_library

_NUMBERS = {bool: Number("bool"), int: INTEGER, float: Number("float64")}
_LONGEST_TUPLE = 16
"""Longer ones are kept as lists, which compile faster."""
_MOST_MADE_STRINGS = 60
"""In a state, beyond those that its rules spell out. A deck's names would fit."""
_DEEPEST = 12


def kind_of(value: Any, bit_words: int = 1, depth: int = 0) -> Kind:
    if type(value) in _NUMBERS:
        return _NUMBERS[type(value)]
    if depth > _DEEPEST:
        return Unfit("refers back to itself; keep an index in place of the object")
    inner = functools.partial(kind_of, bit_words=bit_words, depth=depth + 1)
    match value:
        case None:
            return Maybe(Unknown())
        case Bits():
            return Bitboard(bit_words)
        case Enum():
            cls = type(value)
            return Number("int64", cls) if isinstance(value, int) else Choice(tuple(cls))
        case str():
            return Choice((value,))
        case np.generic() | np.ndarray() if value.dtype.kind in "biuf":
            number = Number(value.dtype.name)
            return Array(number, value.shape) if isinstance(value, np.ndarray) else number
        case list():
            return List(merged(map(inner, value)), len(value))
        case tuple():
            return Tuple(tuple(map(inner, value)), type(value))
        case dict() if type(value) is dict:
            keys, values = (merged(map(inner, part)) for part in (value, value.values()))
            return Dict(List(keys, len(value)), List(values, len(value)))
        case set() | frozenset():
            return Unfit("is a set; use a list, or a list of booleans with a place for each item")
    is_plain = isinstance(value, SimpleNamespace) or not is_library(type(value).__module__)
    if is_plain and (fields := attributes(value)):
        return Record(type(value), tuple(fields), Tuple(tuple(map(inner, fields.values()))))
    if "random" in type(value).__module__:
        return Unfit("is a random generator; draw luck by moves of `arena.CHANCE`")
    return Unfit(f"is a {type(value).__name__}; use numbers, lists, tuples, dicts or arrays")


def merged(kinds: Iterable[Kind]) -> Kind:
    return functools.reduce(merge, kinds, cast(Kind, Unknown()))


def merge(one: Kind, other: Kind) -> Kind:
    """The kind that holds the values of both."""
    if one is other:
        return one
    for a, b in ((one, other), (other, one)):
        match a, b:
            case (Unfit(), _) | (_, Unknown()) | (Bitboard(), Number() | Bitboard()):
                return a
    match one, other:
        case (Maybe(), _) | (_, Maybe()):
            return Maybe(merge(*(k.item if isinstance(k, Maybe) else k for k in (one, other))))
        case Number(), Number():
            enum = one.enum if one.enum is other.enum else None
            return Number(np.result_type(one.dtype, other.dtype).name, enum)
        case Choice(), Choice() if type(one.options[0]) is type(other.options[0]):
            return Choice(tuple(dict.fromkeys(one.options + other.options)))
        case Array(), Array() if one.shape == other.shape:
            return Array(merge(one.item, other.item), one.shape)  # type: ignore[arg-type]
        case Array(), Array():
            return Unfit("is an array whose shape changes; use a list, which may grow and shrink")
        case Tuple(), Tuple() if len(one.items) == len(other.items):
            return Tuple(tuple(map(merge, one.items, other.items)), one.cls)
        case Tuple() | List(), Tuple() | List():
            a, b = _as_list(one), _as_list(other)
            is_fixed = a.is_fixed and b.is_fixed and a.capacity == b.capacity
            return List(merge(a.item, b.item), max(a.capacity, b.capacity), is_fixed)
        case Dict(), Dict():
            return Dict(merge(one.keys, other.keys), merge(one.values, other.values))  # type: ignore[arg-type]
        case Record(), Record() if one.cls is other.cls:
            return _merged_records(one, other)
    return Unfit(f"holds both {describe(one)} and {describe(other)}; keep to one of them")


def _merged_records(one: Record, other: Record) -> Record:
    """A field that is created during play is left out, so the line that does that is refused."""
    names = tuple(name for name in one.names if name in other.names)
    fields = (merge(one.place(name)[0], other.place(name)[0]) for name in names)
    return Record(one.cls, names, Tuple(tuple(fields)))


def _as_list(kind: Tuple | List) -> List:
    return kind if isinstance(kind, List) else List(merged(kind.items), len(kind.items))


def describe(kind: Kind) -> str:
    match kind:
        case Choice(options=[Enum() as member, *_]):
            return f"members of {type(member).__name__}"
        case Record(cls=cls):
            return f"{cls.__name__} objects"
    return {Choice: "strings", Bitboard: "numbers"}.get(
        type(kind), f"{type(kind).__name__}s"
    ).lower()


def flaw(kind: Kind) -> str | None:
    """Why values of this kind cannot be compiled, if they cannot."""
    return next((part.reason for part in parts(kind) if isinstance(part, Unfit)), None)


@dataclass(frozen=True)
class Room:
    """What a state must have room for, beyond what was seen in it."""

    strings: tuple[str, ...] = ()
    spare: int = 0
    """Items more, in a list whose length was always the same between moves."""
    growth: int = 1
    """The factor for other lists."""
    capacity: int = 0


def settled(kind: Kind, room: Room) -> Kind:
    """The kind in its final form, without unknown parts."""
    match kind:
        case Unknown():
            return INTEGER
        case Choice(options=options) if type(options[0]) is str:
            if room.growth > 1 and len({*options} - {*room.strings}) > _MOST_MADE_STRINGS:
                return Unfit("holds ever new strings; keep a list of numbers or of letters instead")
            return Choice(tuple(sorted({*options, *room.strings})))
        case Maybe():
            return Maybe(settled(kind.item, room))
        case List():
            varies = not (kind.is_fixed and kind.capacity)
            capacity = max(kind.capacity, 4) * room.growth if varies else kind.capacity + room.spare
            capacity = max(capacity, room.capacity)
            is_fixed = not varies and capacity == kind.capacity
            return List(settled(kind.item, room), capacity, is_fixed)
        case Dict():
            return Dict(settled(kind.keys, room), settled(kind.values, room))  # type: ignore[arg-type]
        case Record():
            fields = tuple(settled(item, room) for item in kind.fields.items)
            return replace(kind, fields=Tuple(fields))
        case Tuple():
            items = tuple(settled(item, room) for item in kind.items)
            return Tuple(items, kind.cls)
    return kind


def constant_kind(value: Any, bit_words: int = 1) -> tuple[Kind, Any]:
    """The kind of a constant, and the constant with plain containers in place of the rest."""
    value = _plain(value)
    return settled(kind_of(value, bit_words), Room()), value


def _plain(value: Any) -> Any:
    match value:
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case set() | frozenset():
            # The order of strings in a set differs from process to process.
            return (
                list(value) if all(type(item) is int for item in value) else sorted(value, key=repr)
            )
        case list():
            return list(map(_plain, value))
        case tuple() if type(value) is tuple:
            items = list(map(_plain, value))
            kinds = list(map(kind_of, items))
            is_uneven = len(set(kinds)) > 1 and (len(items) > 3 or not isinstance(kinds[0], Number))
            is_list = (is_uneven or len(items) > _LONGEST_TUPLE) and not flaw(merged(kinds))
            return items if is_list else tuple(items)
    return value
