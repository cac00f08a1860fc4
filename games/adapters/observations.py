"""Observations of any Gymnasium space as flat arrays."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray


def unmasked(space: Any, observation: Any = None) -> tuple[Any, Any]:
    """A space and its observation, without the mask that PettingZoo packs beside it."""
    if isinstance(space, spaces.Dict) and set(space) == {"observation", "action_mask"}:
        return space["observation"], observation and observation["observation"]
    if type(observation) is dict and not isinstance(space, spaces.Dict):
        return space, observation["observation"]  # As PettingZoo's tutorial has it.
    return space, observation


def shape(space: Any) -> tuple[int, ...]:
    space, _ = unmasked(space)
    return tuple(space.shape) if isinstance(space, spaces.Box) else (spaces.flatdim(space),)


def holds_bytes(space: Any) -> bool:
    space, _ = unmasked(space)
    return isinstance(space, spaces.Box) and space.dtype in (np.uint8, np.bool_)


def flat(space: Any, observation: Any) -> NDArray[Any]:
    if type(observation) is np.ndarray and type(space) is spaces.Box:  # The usual case, quickly.
        return observation.ravel()
    return np.asarray(spaces.flatten(*unmasked(space, observation)))


def kept(observation: Any) -> Any:
    """A copy, as many environments give the very board that they go on to change."""
    if type(observation) is np.ndarray:
        return observation.copy()
    if type(observation) is dict:
        return {key: kept(part) for key, part in observation.items()}
    return copy.deepcopy(observation) if isinstance(observation, list | dict) else observation


def numbers(value: Any) -> NDArray[np.float32]:
    """All those in nested arrays, lists and dictionaries, where no space describes them."""
    parts = list(value.values()) if isinstance(value, dict) else value
    if isinstance(parts, list | tuple) and parts:
        return np.concatenate(list(map(numbers, parts)))
    return np.array([] if value is None else parts, np.float32).ravel()
