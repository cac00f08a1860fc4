import itertools
from pathlib import Path

import numpy as np
import pytest

import arena
import textbook
from arena.agents.learner import Opponent
from arena.agents.learners.tabular import rules
from arena.agents.learners.tabular.settings import LEARNERS
from arena.agents.learners.tabular.table import END, Rule, new_table
from arena.agents.registry import find_entrant
from arena.games import census
from arena.games.numbering import FullError, new_numbering, number_of
from arena.games.registry import find_game
from harness import BOTS, contents, decide, interpreted, load_game
from textbook import greedy_walk, learner

QUICK = {"anchors": ["random"], "rating_games": 4}


def first_value(pupil):
    return decide(pupil.freeze(), [arena.Position(pupil.game)])[0][1]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("td", {}),
        ("td", {"nstep": 3}),
        ("td", {"trace": 0.8}),
        ("td", {"replay": 4}),
        ("monte_carlo", {}),
        ("monte_carlo", {"visits": "every"}),
        ("monte_carlo", {"starts": True}),
        ("sarsa", {"nstep": 4}),
        ("sarsa", {"expected": True}),
    ],
)
def test_the_random_walks_values_are_sixths(kind, options):
    assert textbook.random_walk(kind, **options) == pytest.approx(np.arange(1, 6) / 6, abs=0.025)


def test_on_the_cliff_q_learning_finds_the_edge_and_sarsa_earns_more():
    (daring, greedy), (careful, detour) = (textbook.cliff(k, 20) for k in ("q_learning", "sarsa"))
    assert greedy == -13 and detour < -13
    assert -60 < daring < -40 and -35 < careful < -20  # Figure 6.4 has about -50 and -25.


def test_double_q_learning_is_not_tempted():
    single, double = (textbook.temptation(double, 200) for double in (False, True))
    assert single[0] > 0.65 and double[0] < 0.27 and double[1] < 0.09 < single[1]


def test_more_planning_needs_fewer_episodes():
    none, some, much = (textbook.dyna(planning, 30) for planning in (0, 5, 50))
    assert 20 < none < 35 and 3 < some < 8 and much == 3  # Figure 8.2 has about 25, 5 and 3.


def test_prioritized_sweeping_needs_fewer_updates():
    assert 5 * textbook.updates("prioritized_sweeping", 1, 9) < textbook.updates("dyna_q", 1, 9)


def estimate(update, rule, choices, ratios, rewards):
    """What one game, ending after these choices, teaches a new table about the first."""
    table = new_table(8)
    table.choices.cell[:] = np.arange(8)
    trail = rules.Trail(np.array([*choices, END]), np.array([*ratios, 1.0]), np.array(rewards))
    update(table, rule, trail, 0, len(choices))
    return table.cells.value[choices[0]], table.cells.visits[choices[0]]


def test_off_policy_estimates_are_unbiased_in_a_case_worked_by_hand():
    """After a first move worth 1 come two choices between left and right.

    Play goes left with chances 1/4 and 1/2; the target with 1 and 3/4. Left pays 4 and then 8,
    right nothing. At a discount of 1/2 the target earns 1 + 4/2 + (3/4 * 8)/4 = 4.5, and play 2.5.
    """
    seconds = [(2, 1 / 4, 1, 4), (3, 3 / 4, 0, 0)]
    thirds = [(4, 1 / 2, 3 / 4, 8), (5, 1 / 2, 1 / 4, 0)]
    mean = Rule(rate=1, steady=1, discount=0.5, epsilon=0, initial=0)

    def expected(update, rule, is_corrected=True):
        found = np.zeros(3)
        for line in itertools.product(seconds, thirds):
            choices, played, wanted, rewards = np.array([(1, 1, 1, 1), *line]).T
            ratios = wanted / played if is_corrected else played**0
            value, weight = estimate(update, rule, choices.astype(int), ratios, rewards)
            found += played.prod() * np.array([value, value * weight, weight])
        return found

    def three_steps(*trail):
        rules.n_step(*trail, None)

    assert expected(rules.monte_carlo, mean, is_corrected=False)[0] == 2.5
    assert expected(rules.monte_carlo, mean._replace(ordinary=True))[0] == 4.5
    assert expected(rules.monte_carlo, mean)[1:].tolist() == [4.5, 1]
    small = mean._replace(rate=0.01, steady=1e15)
    assert expected(three_steps, small)[0] == pytest.approx(0.01 * 4.5)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("monte_carlo", {"importance": "weighted", "rate": 1}),
        ("monte_carlo", {"importance": "ordinary", "rate": 1}),
        ("sarsa", {"off_policy": True, "nstep": 3}),
        ("q_learning", {"double": True}),
    ],
)
def test_from_random_play_they_learn_the_best_plays_values(kind, options):
    pupil = learner(
        load_game("gridworld:map=random_walk"), kind, epsilon=1, discount=0.9, steady=20, **options
    )
    pupil.train(200_000)
    assert first_value(pupil) == pytest.approx(0.81, abs=0.03)


def test_first_and_every_visit_count_as_the_book_does():
    """Exercise 5.5: ten steps in one state, each paying 1."""
    mean = Rule(rate=1, steady=1, discount=1, epsilon=0, initial=0)
    for first_visit, value in ((True, 10), (False, 5.5)):
        rule = mean._replace(first_visit=first_visit)
        assert estimate(rules.monte_carlo, rule, [1] * 10, [1] * 10, [1.0] * 10)[0] == value


@pytest.mark.parametrize("kind", LEARNERS)
def test_each_crosses_the_maze_and_the_cliff_with_its_defaults(kind):
    for name, most in (("gridworld:map=dyna_maze", 18), ("gridworld", 19)):
        pupil = learner(load_game(name), kind)
        pupil.train(pupil.pace.usual)
        assert greedy_walk(pupil, 99)[0] <= most


@pytest.mark.parametrize("kind", ["dyna_q", "prioritized_sweeping", "q_learning"])
def test_luck_is_averaged_over(kind):
    game = load_game("gridworld:map=dyna_maze,slip=0.2")
    pupil, exact = (learner(game, each, discount=0.95) for each in (kind, "value_iteration"))
    pupil.train(20_000)
    exact.train(1000)
    assert first_value(pupil) == pytest.approx(exact.report()["value"], abs=0.05)


def test_self_play_becomes_unbeatable_at_tic_tac_toe():
    arena.train("tic_tac_toe", "q_learning", out="run", **QUICK)
    assert arena.exploitability("tic_tac_toe", "run:snapshot=latest").exploitability == 0


def test_it_learns_to_beat_a_member_of_its_league():
    options = {"members": ["alphabeta:depth=1"], "league": "pfsp", "steps": 40_000, **QUICK}
    arena.train("tic_tac_toe", "td", out="run", every=10_000, **options)
    match = arena.tournament("tic_tac_toe", ["run", "alphabeta:depth=1"], openings=0, workers=1)
    assert match.match.elo > 50 and not any(match.match.pentanomial[:2])


def test_a_time_limit_is_not_the_end():
    """Three moves cost 1 + 1/2 + 1/4, and moves without end 2."""
    pupil = learner(arena.load_game("gym/Taxi-v4:max_episode_steps=3"), "q_learning", discount=0.5)
    pupil.train(3000)
    assert pupil.freeze().weights.min() < -1.9
    assert len(pupil.freeze().keys) <= 6 * 400


def test_it_learns_a_gymnasium_game():
    arena.train("gym/FrozenLake-v1", "q_learning:initial=0.5", out="run", steps=4000, **QUICK)
    found = arena.tournament("gym/FrozenLake-v1", ["run:snapshot=latest"], games=200, workers=1)
    assert found.standings[0].mean_return > 0.5  # Random play reaches 0.014, and the best 0.74.


def test_interpreted_rules_learn_alike():
    pupil = learner(interpreted(load_game("gridworld:map=dyna_maze")), "prioritized_sweeping")
    pupil.train(30)
    assert greedy_walk(pupil, 99)[0] <= 16


@pytest.mark.parametrize(
    ("game", "spec", "league"),
    [
        ("gridworld", "td:replay=2,trace=0.5", "self"),
        ("tic_tac_toe", "prioritized_sweeping:planning=1", "history"),
        ("kuhn_poker", "monte_carlo:starts=true", "psro"),
    ],
)
def test_n_steps_a_stop_and_m_more_equal_n_plus_m(game, spec, league):
    settings = {"league": league, "every": 200, "seed": 3, **QUICK}
    arena.train(game, spec, out="whole", steps=600, **settings)
    for steps in (290, 600):
        arena.train(game, spec, out="parts", steps=steps, **settings)
    assert contents("whole") == contents("parts")


def test_an_opponents_forfeit_teaches_nothing():
    source, game = find_game("tic_tac_toe"), load_game("tic_tac_toe")
    pupil = learner(game, "sarsa", initial=0.5)
    pupil.train(
        1, [Opponent(find_entrant(f"{BOTS}:Faulty,fault=illegal", source, game).agent, 1.0)]
    )
    pupil.train(0)
    assert pupil.played == 64 and set(pupil.freeze().weights) == {0.5}


@pytest.mark.parametrize(
    ("game", "spec", "message"),
    [
        ("connect_four", "q_learning", r"e\+\d\d choices or more.* try alphazero, dqn"),
        ("connect_four", "value_iteration", "choices or more"),
        ("gym/CartPole-v1", "sarsa", r"choices or more.* dqn, ppo"),
        ("gym/ALE/Pong-v5", "dyna_q", "too large for a table; try dqn"),
        ("gym/Pendulum-v1", "q_learning", "continuous actions; try sac, ppo$"),
        ("gym/FrozenLake-v1", "policy_iteration", "try dqn, ppo, q_learning$"),
        ("gym/Taxi-v4", "value_iteration", "starts at random.* q_learning$"),
        ("kuhn_poker", "td", "hidden information; try cfr, dqn"),
        ("tic_tac_toe", "q_learning:memory=1", "table of memory=1 holds"),
        ("gridworld", "td:nstep=2,trace=0.5", "not both"),
        ("gridworld", "sarsa:memory=65536", "GB of memory"),
    ],
)
def test_what_does_not_fit_is_refused_with_a_learner_that_does(game, spec, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(game, spec, out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize("kind", ["q_learning", "value_iteration"])
def test_a_table_that_fills_after_all_stops_the_run(kind, monkeypatch):
    monkeypatch.setattr(census, "_count", lambda game: census.Census(1, 9))
    with pytest.raises(arena.InputError, match=r"outgr[eo]w .*dqn"):
        arena.train("tic_tac_toe", f"{kind}:memory=1", out="run", **QUICK)


def test_the_census_is_near_the_truth():
    assert 11_000 < census.census(load_game("tic_tac_toe")).choices < 26_000  # There are 16,167.


def test_numbering_agrees_with_a_dictionary():
    numbering, known = new_numbering(300), {}
    for key in np.random.default_rng(0).integers(-150, 150, 5000).tolist():
        assert number_of(numbering, key << 40) == known.setdefault(key, len(known))
    with pytest.raises(FullError):
        number_of(numbering, 1)
