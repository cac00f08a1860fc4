"""Numbers the actions of a Gymnasium space from 0, and reads its masks."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from arena.games.contract import LIMITS
from arena.games.controls import LEVELS, Bounds
from arena.games.errors import InputError, RulesError

Mask = NDArray[np.bool_]


class Actions:
    """A space of several discrete parts is counted through, the last part fastest."""

    def __init__(self, space: Any) -> None:
        self._space, self._is_flat = space, isinstance(space, spaces.Discrete)
        is_continuous = _is_box(space, "f")
        self.bounds = Bounds(space.low, space.high) if is_continuous else None
        self._sizes = [LEVELS] if is_continuous else _sizes(space)
        self.count = math.prod(self._sizes)
        if self.count > LIMITS["actions"]:
            raise InputError(f"{space} has more than {LIMITS['actions']:,} actions")

    def decoded(self, action: int) -> Any:
        if self._is_flat:
            return action + int(self._space.start)
        return _value(self._space, map(int, np.unravel_index(action, self._sizes)))

    def allowed(self, mask: Any) -> list[int]:
        """Where a mask allows nothing, Gymnasium samples the first action, so that is legal."""
        if mask is None:
            return list(range(self.count))
        try:
            return _allowed(self._space, mask).nonzero()[0].tolist() or [0]
        except (ValueError, TypeError, KeyError):
            raise RulesError(
                f"the action mask {mask!r:.100} does not fit {self._space}; "
                "give a 0 or 1 for each choice, as `action_space.sample(mask)` takes it"
            ) from None


def _is_box(space: Any, kinds: str) -> bool:
    return isinstance(space, spaces.Box) and space.is_bounded() and space.dtype.kind in kinds


def _sizes(space: Any) -> list[int]:
    match space:
        case spaces.Discrete():
            return [int(space.n)]
        case spaces.MultiDiscrete():
            return space.nvec.ravel().tolist()
        case spaces.MultiBinary():
            return [2] * math.prod(space.shape)
        case spaces.Tuple() | spaces.Dict():
            parts = space.values() if isinstance(space, spaces.Dict) else space
            return [size for part in parts for size in _sizes(part)]
    if _is_box(space, "iu"):
        return (space.high.astype(int) - space.low + 1).ravel().tolist()  # type: ignore[no-any-return]
    raise InputError(f"actions must be discrete, or one bounded Box of floats, not {space}")


def _value(space: Any, digits: Iterator[int]) -> Any:
    match space:
        case spaces.Discrete():
            return next(digits) + int(space.start)
        case spaces.Tuple():
            return tuple(_value(part, digits) for part in space)
        case spaces.Dict():
            return {key: _value(part, digits) for key, part in space.items()}
    own = np.fromiter(digits, int, math.prod(space.shape)).reshape(space.shape)
    first = space.low if isinstance(space, spaces.Box) else getattr(space, "start", 0)
    return (own + first).astype(space.dtype)


def _allowed(space: Any, mask: Any) -> Mask:
    """[actions], from a mask in the form of Gymnasium, of sb3-contrib, or of whole actions."""
    if mask is None:
        return np.ones(math.prod(_sizes(space)), bool)
    if isinstance(space, spaces.Discrete):
        # Wrappers pad a seat's space and leave its mask, so a short one may do.
        if len(marks := _checked(np.asarray(mask).ravel())) > space.n:
            raise ValueError
        return marks
    if isinstance(space, spaces.Dict) and isinstance(mask, dict):
        return _joint([_padded(part, mask[key]) for key, part in space.items()])
    if isinstance(space, spaces.Tuple) and isinstance(mask, tuple):
        return _joint([_padded(*pair) for pair in zip(space, mask, strict=True)])
    sizes, marks = _sizes(space), _flattened(mask)
    if isinstance(space, spaces.MultiBinary) and len(marks) == len(sizes):
        is_free = marks if marks.dtype == bool else _checked(marks, 2) == 2
        return _joint(list(is_free[:, None] | (marks[:, None] == np.arange(2))))
    if len(marks) == sum(sizes):
        return _joint(np.split(_checked(marks) != 0, np.cumsum(sizes)[:-1]))
    return _checked(marks).reshape(math.prod(sizes)).astype(bool)


def _checked(marks: NDArray[Any], most: int = 1) -> NDArray[Any]:
    """Logits such as [-inf, 0], or a list of actions, would be misread as a mask."""
    if marks.dtype != bool and not {*marks[marks.nonzero()].tolist()} <= {1, most}:
        raise ValueError
    return marks


def _padded(space: Any, mask: Any) -> Mask:
    return np.isin(np.arange(math.prod(_sizes(space))), _allowed(space, mask).nonzero()[0])


def _flattened(mask: Any) -> NDArray[Any]:
    if isinstance(mask, tuple | list) and any(map(np.iterable, mask)):
        return np.concatenate(list(map(_flattened, mask)))
    return np.asarray(mask).ravel()


def _joint(parts: list[Mask]) -> Mask:
    choices = [part if part.any() else np.arange(len(part)) == 0 for part in parts]
    return functools.reduce(np.logical_and.outer, choices).ravel()
