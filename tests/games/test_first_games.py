"""Games that a model wrote on its first try, from the manual alone."""

from pathlib import Path

import pytest

import arena
from arena.games.comparison import difference

FOLDER = Path(__file__).parents[1] / "support/first_games"


@pytest.mark.parametrize("name", ["Auction", "Kings", "Merge", "Relay", "Tricks"])
def test_it_compiles_and_plays_as_plain_python_does(name):
    game = arena.load_game(f"{FOLDER / name.lower()}.py:{name}")
    assert game.compiled and difference(game, 1.0) is None
