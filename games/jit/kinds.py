"""The kinds of value that compiled code keeps in memory, and how each is written as bytes.

Every value starts at a word boundary, and bytes that it does not use are zero, so equal states
have equal words.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np

WORD = 8


class Kind:
    size: int = WORD
    """In bytes."""

    def pack(self, value: Any) -> bytes:
        raise NotImplementedError

    def unpack(self, data: bytes, at: int) -> Any:
        raise NotImplementedError


@dataclass(frozen=True)
class Unknown(Kind):
    """The items of a list that was always empty. Whole numbers are assumed."""


@dataclass(frozen=True)
class Unfit(Kind):
    """Stands for a value that cannot be compiled."""

    reason: str


@dataclass(frozen=True)
class Number(Kind):
    dtype: str
    enum: type[Enum] | None = field(default=None, compare=False, repr=False)
    """An IntEnum's members are compiled as their numbers."""

    def pack(self, value: Any) -> bytes:
        return np.array(value, self.dtype).tobytes().ljust(WORD, b"\0")

    def unpack(self, data: bytes, at: int) -> Any:
        number = np.frombuffer(data, self.dtype, 1, at).item()
        return self.enum._value2member_map_.get(number, number) if self.enum else number


INTEGER = Number("int64")


@dataclass(frozen=True)
class Bitboard(Kind):
    words: int

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return self.words * WORD

    def pack(self, value: int) -> bytes:
        return value.to_bytes(self.size, "little")

    def unpack(self, data: bytes, at: int) -> int:
        return int.from_bytes(data[at : at + self.size], "little")


@dataclass(frozen=True)
class Choice(Kind):
    """One of some strings, or a member of an Enum, kept as its index."""

    options: tuple[Any, ...]

    def pack(self, value: Any) -> bytes:
        return INTEGER.pack(self.options.index(value))

    def unpack(self, data: bytes, at: int) -> Any:
        return self.options[INTEGER.unpack(data, at)]


@dataclass(frozen=True)
class Maybe(Kind):
    """A word that is 0 for None, and then the value."""

    item: Kind

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return WORD + self.item.size

    def pack(self, value: Any) -> bytes:
        return bytes(self.size) if value is None else INTEGER.pack(1) + self.item.pack(value)

    def unpack(self, data: bytes, at: int) -> Any:
        return self.item.unpack(data, at + WORD) if data[at] else None


@dataclass(frozen=True)
class Array(Kind):
    item: Number | Bitboard
    shape: tuple[int, ...]
    is_list: bool = False
    """Our own games' lists, which never change their length, are compiled as arrays."""

    @cached_property
    def item_size(self) -> int:
        return np.dtype(self.item.dtype).itemsize if type(self.item) is Number else self.item.size

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return -(-math.prod(self.shape) * self.item_size // WORD) * WORD

    def pack(self, value: Any) -> bytes:
        if isinstance(self.item, Bitboard):
            return b"".join(map(self.item.pack, value))
        return np.asarray(value, self.item.dtype).tobytes().ljust(self.size, b"\0")

    def unpack(self, data: bytes, at: int) -> Any:
        if isinstance(self.item, Bitboard):
            return [self.item.unpack(data, i) for i in range(at, at + self.size, self.item.size)]
        array = np.ndarray(self.shape, self.item.dtype, data, at)
        return array.tolist() if self.is_list else array.copy()


@dataclass(frozen=True)
class List(Kind):
    """Its length, and then room for `capacity` items."""

    item: Kind
    capacity: int
    is_fixed: bool = True
    """Whether it is always full."""

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return WORD + self.capacity * self.item.size

    def pack(self, value: Any) -> bytes:
        if len(value) > self.capacity or (self.is_fixed and len(value) < self.capacity):
            raise OverflowError(NO_ROOM)
        packed = INTEGER.pack(len(value)) + b"".join(map(self.item.pack, value))
        return packed.ljust(self.size, b"\0")

    def unpack(self, data: bytes, at: int) -> list[Any]:
        length, step = INTEGER.unpack(data, at), self.item.size
        return [self.item.unpack(data, at + WORD + i * step) for i in range(length)]


NO_ROOM = (
    "a list in the state has taken a length that it never had in trial games; give the game a "
    "`list_capacity`, the most items that any of its lists can hold"
)


@dataclass(frozen=True)
class Tuple(Kind):
    items: tuple[Kind, ...]
    cls: type[Any] = field(default=tuple, repr=False)

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return sum(item.size for item in self.items)

    @cached_property
    def offsets(self) -> list[int]:
        return [sum(item.size for item in self.items[:end]) for end in range(len(self.items))]

    def pack(self, value: Any) -> bytes:
        return b"".join([kind.pack(item) for kind, item in zip(self.items, value, strict=True)])

    def unpack(self, data: bytes, at: int) -> Any:
        places = zip(self.items, self.offsets, strict=True)
        return tuple.__new__(self.cls, [kind.unpack(data, at + start) for kind, start in places])


@dataclass(frozen=True)
class Dict(Kind):
    """Its keys and then its values, in the order of insertion."""

    keys: List
    values: List

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return self.keys.size + self.values.size

    def pack(self, value: dict[Any, Any]) -> bytes:
        return self.keys.pack(value.keys()) + self.values.pack(value.values())

    def unpack(self, data: bytes, at: int) -> dict[Any, Any]:
        values = self.values.unpack(data, at + self.keys.size)
        return dict(zip(self.keys.unpack(data, at), values, strict=True))


@dataclass(frozen=True)
class Record(Kind):
    """An object with attributes, such as a state."""

    cls: type[Any] = field(repr=False)
    names: tuple[str, ...]
    fields: Tuple

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return self.fields.size

    def place(self, name: str) -> tuple[Kind, int]:
        """The kind and offset of a field."""
        index = self.names.index(name)
        return self.fields.items[index], self.fields.offsets[index]

    def pack(self, value: Any) -> bytes:
        return self.fields.pack([getattr(value, name) for name in self.names])

    def unpack(self, data: bytes, at: int) -> Any:
        made = self.cls.__new__(self.cls)  # type: ignore[call-overload]
        for name, value in zip(self.names, self.fields.unpack(data, at), strict=True):
            object.__setattr__(made, name, value)
        return made


def parts(kind: Kind) -> Iterator[Kind]:
    """The kind, and all that lie within it."""
    yield kind
    for value in vars(kind).values():
        for inner in value if isinstance(value, tuple) else [value]:
            if isinstance(inner, Kind):
                yield from parts(inner)
