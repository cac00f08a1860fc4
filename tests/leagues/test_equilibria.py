from pathlib import Path

import numpy as np
import pytest
from open_spiel.python.egt import alpharank

import arena
from arena.leagues.ratings import equilibria
from arena.leagues.training.matchmaking import nash
from harness import run


def random_leads(rng, count):
    upper = np.triu(rng.uniform(-0.3, 0.3, (count, count)), 1)
    return upper - upper.T


def test_a_copy_of_an_entrant_shares_its_weight_and_changes_no_average():
    """The example of Balduzzi et al."""
    leads = np.array([[0, 1, -1, -1], [-1, 0, 1, 1], [1, -1, 0, 0], [1, -1, 0, 0]]) * 0.8
    assert equilibria.nash_mixture(leads) == pytest.approx([1 / 3, 1 / 3, 1 / 6, 1 / 6], abs=1e-4)
    assert equilibria.nash_mixture(np.zeros((4, 4))) == pytest.approx([0.25] * 4)


@pytest.mark.parametrize("count", [3, 5, 12, 40])
def test_nash_is_the_linear_programs(count):
    leads = random_leads(np.random.default_rng(count), count)
    assert equilibria.nash_mixture(leads) == pytest.approx(nash(leads), abs=1e-3)


@pytest.mark.parametrize("count", [3, 6, 10])
def test_alpha_rank_is_openspiels(count):
    leads = random_leads(np.random.default_rng(count), count)
    theirs = alpharank.compute([leads], m=50, alpha=10.0)[2]
    assert equilibria.alpha_rank(leads) == pytest.approx(theirs, abs=1e-6)


def test_alpha_rank_is_finite_when_every_match_is_a_rout():
    order = np.arange(200)
    assert equilibria.alpha_rank(np.sign(order[:, None] - order) * 1.0)[-1] == pytest.approx(1)


@pytest.mark.parametrize(("count", "games"), [(3, 10), (8, 20), (40, 10), (200, 4)])
def test_luck_seldom_makes_a_cycle(count, games):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        upper = np.triu(rng.binomial(games, 0.5, (count, count)) / games - 0.5, 1)
        scores = 0.5 + upper - upper.T
        alarms += bool(equilibria.cycle(scores, np.full_like(scores, games), scores.sum(axis=1)))
    assert alarms <= 6


def test_a_cycle_is_told_in_the_terminal_the_json_and_the_report():
    names = "Rock", "Paper", "Scissors"
    Path("hands.py").write_text(
        "".join(
            f"class {name}:\n  def act(self, view): return {i}\n" for i, name in enumerate(names)
        )
    )
    agents = [f"hands.py:{name},name={name}" for name in names]
    game = "pettingzoo/classic/rps-v2:max_cycles=1,low=-1,high=1"
    results = arena.tournament(game, agents, games=20, out="r.db")
    assert (
        sorted(results.cycle) == sorted(names)
        and "Rock beats Scissors (100%)" in results.notices[0]
    )
    assert results.equilibria.nash == pytest.approx([1 / 3] * 3, abs=1e-4)
    for shown in (run("ratings", "r.db").stdout, arena.report("r.db").read_text()):
        assert "Elo misleads" in shown and shown.count("33.3%") >= 6


def test_a_ladder_has_no_cycle():
    results = arena.tournament(
        "connect_four", ["random", "mcts:sims=30", "mcts:sims=300"], games=40
    )
    assert results.cycle is None and results.equilibria.nash == [1, 0, 0]
    assert results.equilibria.nash_average[0] == 0.5 > results.equilibria.nash_average[1]
