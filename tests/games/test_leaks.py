import re

import pytest

import arena
from arena.games.leaks import TRIAL_PLIES, find_leak
from arena.games.registry import GAMES
from harness import ROOT, load_game, stored

TOYS = ROOT / "tests/support/toy_secrets.py"
LEAKY = pytest.mark.parametrize(
    ("game", "field"),
    [
        ("Guess,forgets=notes", "state.notes['sum']"),
        ("Guess,forgets=guesses", "state.guesses[0]"),
        ("BlindGuess,forgets=notes_and_guesses", "state.guesses[0]"),
    ],
)


@pytest.mark.parametrize(
    "name", [name for name, kind in GAMES.items() if kind().defines("conceal")]
)
def test_our_games_conceal_all_their_secrets(name):
    assert find_leak(load_game(name), TRIAL_PLIES) is None


@pytest.mark.parametrize("game", ["Guess", "BlindGuess"])
def test_a_sound_conceal_passes_and_is_searched(game):
    assert arena.check(f"{TOYS}:{game}").ok
    results = arena.tournament(
        f"{TOYS}:{game}", ["ismcts:sims=20", "pimc:sims=20"], games=100, workers=1
    )
    assert all(0.1 < row.mean_return < 0.4 for row in results.standings)  # A fair guess gets 0.25.


@LEAKY
def test_check_names_the_field(game, field):
    [problem] = arena.check(f"{TOYS}:{game}").problems
    assert f"`{field}`" in problem and "after the actions" in problem


@LEAKY
@pytest.mark.parametrize("search", ["ismcts", "pimc"])
def test_no_search_gets_a_secret(game, field, search):
    with pytest.raises(arena.InputError, match=re.escape(field)):
        arena.tournament(f"{TOYS}:{game}", [search, "random"])


def test_no_bot_gets_a_secret_and_learners_go_on_without_a_search():
    game = f"{TOYS}:Guess,forgets=notes"
    arena.tournament(game, [f"{TOYS}:Sampler", "random"], games=2, out="r.db", workers=1)
    reasons = [record.reason for record in stored("r.db")]
    assert reasons and all("no world can be sampled" in reason for reason in reasons)
    assert list(arena.train(game, "q_learning", steps=10, out="run").anchors) == ["random"]
