"""How a compiled game's state lies in memory, so that batches can hold it as plain words."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.errors import RulesError
from arena.games.game import Game
from arena.games.jit.bits import Bits

WORD = 8


class Field(NamedTuple):
    name: str
    offset: int
    """In bytes, at a word boundary."""
    dtype: np.dtype[Any] | None
    """None for bitboards."""
    shape: tuple[int, ...]


class Layout:
    """Derived from the attributes of the game's first state."""

    def __init__(self, game: Game[Any]) -> None:
        self._game = game
        self.bit_words = max(1, -(-_widest(tuple(vars(game).values())) // 64))
        self.fields: list[Field] = []
        self.size = 0
        for name, value in _attributes(game.start()).items():
            if isinstance(value, Bits):
                field, size = Field(name, self.size, None, ()), self.bit_words * WORD
            elif isinstance(value, list) and value and isinstance(value[0], Bits):
                field = Field(name, self.size, None, (len(value),))
                size = len(value) * self.bit_words * WORD
            else:
                array = _numbers(name, value)
                field, size = Field(name, self.size, array.dtype, array.shape), array.nbytes
            self.fields.append(field)
            self.size += -(-size // WORD) * WORD

    def pack(self, state: Any) -> NDArray[np.int64]:
        packed = bytearray(self.size)
        for name, offset, dtype, shape in self.fields:
            value = getattr(state, name)
            if dtype is None:
                boards = value if shape else [value]
                data = b"".join([bits.to_bytes(self.bit_words * WORD, "little") for bits in boards])
            else:
                data = np.asarray(value, dtype).tobytes()
            packed[offset : offset + len(data)] = data
        return np.frombuffer(packed, np.int64)

    def unpack(self, words: NDArray[np.int64]) -> Any:
        state, packed = self._game.start(), words.tobytes()
        for name, offset, dtype, shape in self.fields:
            value: Any
            if dtype is None:
                boards = np.ndarray(shape or 1, f"V{self.bit_words * WORD}", packed, offset)
                value = [int.from_bytes(bits, "little") for bits in boards.tolist()]
                value = value if shape else value[0]
            else:
                array = np.ndarray(shape, dtype, packed, offset)
                is_array = isinstance(getattr(state, name), np.ndarray)
                value = array.copy() if is_array else array.tolist()
            setattr(state, name, value)
        return state


def _widest(constant: object) -> int:
    if isinstance(constant, tuple):
        return max(map(_widest, constant), default=0)
    return constant.bit_length() if isinstance(constant, Bits) else 0


def _attributes(state: object) -> dict[str, Any]:
    if not getattr(state, "__dict__", None):
        raise RulesError(
            "the state of a compiled game must be an object with attributes, such as a "
            f"SimpleNamespace or a dataclass without slots, not a {type(state).__name__}"
        )
    return vars(state)


def _numbers(name: str, value: Any) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError:  # Ragged lists.
        array = np.empty(0)
    if array.dtype.kind not in "biuf" or not array.size:
        raise RulesError(
            f"state.{name} must be a number, or a fixed-size list or array of numbers, "
            f"for the game to compile; it starts as {value!r:.60}"
        )
    return array
