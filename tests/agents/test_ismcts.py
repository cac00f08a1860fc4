import itertools
import time

import numpy as np
import pytest

import arena
from arena.agents import budget
from arena.agents.agent import Views
from arena.agents.search.ismcts import Ismcts, Pimc, best_form
from arena.games.batch import Batch
from arena.games.reconstruction import Reconstruction
from harness import after, decide, interpreted, load_game, toy

FORMS = ["single", "partial", "multiple", "private"]


@pytest.mark.parametrize("name", ["Fusion", "CompiledFusion"])
def test_strategy_fusion_misleads_pimc_and_not_ismcts(name):
    position = after(toy(name), "0")
    for seed in range(5):
        assert decide(Pimc(sims=10_000), [position], seed)[0][0] == 1
        for form in FORMS:
            assert decide(Ismcts(sims=10_000, form=form), [position], seed)[0][:2] == (0, 0.25)


@pytest.mark.parametrize(
    "name", ["kuhn_poker", "leduc_poker", "liars_dice", "hearts", "goofspiel", "phantom_mnk"]
)
def test_it_beats_random(name):
    games = 2000 if "poker" in name else 100
    results = arena.tournament(name, ["ismcts:sims=200", "random"], games=games)
    best = results.standings[0]
    assert best.name.startswith("ismcts")
    if results.order == "elo":
        assert results.match.elo > results.match.error
    else:
        assert best.return_low > results.standings[1].return_high


def test_it_beats_pimc_at_phantom_mnk():
    match = arena.tournament("phantom_mnk", ["ismcts", "pimc"], games=2000).match
    assert match.elo > match.error


def test_a_move_is_counted_available_only_in_worlds_that_allow_it():
    """The other seat's one stone is on any of three squares."""
    game, slots = load_game("phantom_mnk:rows=1,columns=4,connect=3"), np.arange(1)
    batch, player = Batch(game, 1), Ismcts(sims=6000, form="single", c=20).player(game)
    batch.load(0, after(game, "a1 b1"))
    player.reset(slots, slots)
    player.act(Views(batch, slots))
    tree = player.tree

    def children(node):
        return range(tree.first[node], tree.first[node] + tree.tried[node])

    assert all(tree.available[child] > 5990 for child in children(0))
    for node in children(0):
        # My stone stands in two worlds of three; then each reply is open unless it is their own.
        replies = [child for child in children(node) if tree.action[child] < 0]
        shares = sorted(tree.available[child] / tree.visits[node] for child in replies)
        assert shares == pytest.approx([1 / 3, 1 / 3, 2 / 3, 2 / 3], abs=0.05)


def test_a_simultaneous_move_is_chosen_against_a_thinking_opponent():
    """In the prisoner's dilemma both defect, which random replies would value at 5.5, not 1."""
    for moves, seed in itertools.product(("", "Cooperate"), range(6)):
        position = after(load_game("openspiel/matrix_pd"), moves)
        [(action, value, *_)] = decide(Ismcts(sims=3000), [position], seed)
        assert position.move_text(action) == "Defect" and value < 3.5


@pytest.mark.parametrize("agent", [Pimc(sims=100), *(Ismcts(sims=100, form=f) for f in FORMS)])
def test_compiled_and_interpreted_searches_are_the_same_search(agent):
    game = load_game("leduc_poker")
    found = [decide(agent, [after(g, "Ks Qh raise")]) for g in (game, interpreted(game))]
    assert found[0] == found[1] and found[0][0][3] == 100


@pytest.mark.parametrize("form", FORMS)
def test_a_full_tree_stops_growing(form):
    agent = Ismcts(sims=50_000, memory=1, form=form)
    [(*_, simulations)] = decide(agent, [after(load_game("goofspiel"), "13")])
    assert simulations == 50_000


def test_the_default_form_follows_how_many_secrets_a_seat_may_have():
    names = "leduc_poker", "liars_dice:dice=3", "hearts", "openspiel/euchre", "connect_four"
    forms = [best_form(load_game(name)) for name in names]
    assert forms == ["private", "multiple", "multiple", "single", "single"]


PLAYED = """bargaining blackjack coin_game coordinated_mp dark_hex dark_hex_ir deep_sea euchre
first_sealed_auction gin_rummy kuhn_poker latent_ttt leduc_poker lewis_signaling liars_dice
liars_dice_ir oh_hell phantom_ttt phantom_ttt_ir repeated_leduc_poker sheriff social_deduction
solitaire tiny_bridge_2p tiny_bridge_4p tiny_hanabi trade_comm universal_poker"""


@pytest.mark.parametrize("name", PLAYED.split())
def test_it_plays_openspiels_sequential_hidden_games(name):
    game = load_game(f"openspiel/{name}")
    assert game.hidden and not game.simultaneous
    results = arena.tournament(
        f"openspiel/{name}", ["ismcts:sims=10", "random"], games=1, workers=1
    )
    assert results.games and not any(row.forfeits for row in results.standings)


def test_rebuilt_worlds_are_good_enough_to_win():
    match = arena.tournament("openspiel/phantom_ttt", ["ismcts:sims=100", "random"], games=60).match
    assert match.elo > match.error


@pytest.mark.parametrize("search", [Ismcts, Pimc])
def test_rebuilding_worlds_counts_against_the_time_for_a_move(search, monkeypatch):
    clock, world = itertools.count(), Reconstruction.world

    def slowly(builder):
        built.append(list(itertools.islice(clock, 100)))
        return world(builder)

    position, built, left = arena.Position(load_game("openspiel/phantom_ttt")), [], []
    monkeypatch.setattr(Reconstruction, "world", slowly)
    monkeypatch.setattr(time, "perf_counter", lambda: next(clock) / 1000)
    monkeypatch.setattr(budget, "slices", lambda work, seconds, first: left.append(seconds) or [9])
    decide(search(seconds=0.6), [position])
    assert len(built) == 2 and left == [pytest.approx(0.4, abs=0.01)]
