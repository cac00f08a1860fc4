import numpy as np
import pytest

import arena
from arena.games.batch import Batch
from harness import ROOT, load_game

TOYS = ROOT / "tests/support/toy_secrets.py"


def keys(game, numbers):
    """From compiled code, and from Python."""
    batch, slots, plain = Batch(game, len(numbers)), np.arange(len(numbers)), []
    for slot, number in enumerate(numbers):
        position = arena.Position(game)
        position.state.number = float(number)
        batch.load(slot, position)
        plain.append(game.view_key(position.state, 0))
    return batch.view_keys(slots).tolist(), plain


@pytest.mark.parametrize("name", ["Gauge", "BlankGauge"])
def test_each_observation_has_a_key_of_its_own_compiled_or_not(name):
    bits = np.random.default_rng(0).integers(0, 0x7F800000, 2000, np.int32)
    edges = [0, 1, 2**-12, 2**-13, 2**19, 2**20, 2**20 + 1, 2**52, 1e-45, 3e38]
    sizes = np.concatenate([bits.view(np.float32), np.arange(5000) / 5000, edges], dtype=np.float32)
    sizes = np.concatenate([sizes, np.nextafter(sizes, np.float32(np.inf)), [np.inf]])
    numbers = np.unique([sizes, -sizes])
    compiled, plain = keys(load_game(f"{TOYS}:{name}"), numbers)
    assert compiled == plain and len(set(plain)) == len(numbers)
