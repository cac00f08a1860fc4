"""The one random generator, and the hash that derives its seeds.

The generator is a multiply-with-carry that never leaves 63 bits, so Python and compiled code
draw the same numbers. Its state is the only element of an int64 array.
"""

import hashlib
import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rng: TypeAlias = Any
"""A one-element slice of `streams`: an array when compiled, a memoryview when interpreted."""

_MULTIPLIER = 1_967_773_755  # Times 2**32, less one, is a safe prime: the period is near 2**62.


def random_bits(rng: Rng) -> int:
    """32 uniform bits."""
    state: int = _MULTIPLIER * (rng[0] & 0xFFFFFFFF) + (rng[0] >> 32)
    rng[0] = state
    return (state ^ state >> 32) & 0xFFFFFFFF


def below(rng: Rng, bound: int) -> int:
    """A uniform integer in [0, bound), for a bound under 2**31."""
    return random_bits(rng) * bound >> 32


def uniform(rng: Rng) -> float:
    """A uniform number in [0, 1)."""
    return random_bits(rng) / 0x100000000


def stir(key: int, word: int) -> int:
    """A 62-bit hash with the low 32 bits of `word` taken in. It compiles, unlike `mix`."""
    key ^= word & 0xFFFFFFFF
    for _ in range(3):
        key = _MULTIPLIER * (key & 0xFFFFFFFF) + (key >> 32) + 1
    return key & (1 << 62) - 1


def stir_number(key: int, place: int, number: float, rounds: bool) -> int:
    """`stir` for the float32 at a place. Unless it `rounds` to 1/4096, every bit counts."""
    scaled = number * 4096
    if rounds or (abs(scaled) < 0x80000000 and scaled == int(scaled)):
        return stir(stir(key, place), int(scaled))
    if not math.isfinite(number):
        return stir(stir(key, ~place), int(number > 0))
    mantissa, exponent = math.frexp(number)
    return stir(stir(stir(key, ~place), int(mantissa * 0x1000000)), exponent)


def hash_words(words: list[int]) -> int:
    """What compiled code gives as the `key` of a state that is packed into these."""
    key = 1
    for word in words:
        key ^= word
        for _ in range(2):
            key = key * 0x2545F4914F6CDD1D % 2**64
            key ^= key >> 32
    return key - (key >> 63 << 64)


def seeded(seed: int) -> int:
    """A generator's state, for rules that keep their own. It compiles, unlike `streams`."""
    return stir(stir(1, seed), seed >> 32) | 1


def mix(*parts: ArrayLike) -> NDArray[np.int64]:
    """Hash integers, broadcast together, to 63 bits each, with SplitMix64's finaliser."""
    mixed = np.zeros(1, np.uint64)
    for part in parts:
        mixed = (mixed ^ np.asarray(part).astype(np.uint64)) + 0x9E3779B97F4A7C15
        mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB
        mixed ^= mixed >> 31
    return (mixed >> 1).astype(np.int64)


def one_way(key: int, *parts: ArrayLike) -> NDArray[np.int64]:
    """Like `mix`, whose steps can be undone one by one to find the key. These cannot."""
    mixed = mix(key, *parts)
    return mixed ^ mix(key, mixed)


def fraction(*parts: ArrayLike) -> NDArray[np.float64]:
    """`mix`, as a uniform number in [0, 1)."""
    return (mix(*parts) >> 10) / 2**53


def digest(data: bytes) -> int:
    """A one-way 63-bit hash that is the same in every process."""
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest()) >> 1


def streams(*parts: ArrayLike) -> NDArray[np.int64]:
    """Independent generator states, one for each combination of `parts`."""
    return mix(*parts) >> 1 | 1
