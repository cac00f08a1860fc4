import json
import math
import sqlite3

import numpy as np
import pytest

import arena
from arena.leagues.ratings.comparisons import Rounds
from arena.leagues.ratings.match import match
from arena.leagues.ratings.results import Run
from arena.leagues.ratings.sprt import Sprt
from harness import run, stored
from simulated import sprt_errors


def matched(counts, sprt=None, model="normalized"):
    """Three counts are of games, and five of pairs."""
    scores, size = np.linspace(0, 1, len(counts)).repeat(counts), len(counts) // 2
    zeros = np.zeros(len(scores), int)
    rounds = Rounds(zeros + 1, scores, zeros, zeros + size, (scores == 0.5) * size, 4 * scores - 2)
    return match(Run("", ["new", "old"], [0, 1], False, sprt=sprt, sprt_model=model), rounds)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [  # From the tests of fastchess.
        ([96, 111, 136], (40.70, 30.43, 99.60, 49.77, 36.77)),
        ([34, 54, 63, 64, 75], (55.58, 27.65, 100.0, 57.94, 28.28)),
        ([332, 433, 498, 333, 334], (-8.64, 10.33, 5.05, -9.17, 10.96)),
    ],
)
def test_a_match_has_fastchesss_figures(counts, expected):
    found = matched(counts)
    assert (found.elo, found.error, found.los, found.nelo, found.nelo_error) == pytest.approx(
        expected, abs=0.01
    )


@pytest.mark.parametrize(
    ("model", "elo", "counts", "llr"),
    [  # Likewise.
        ("normalized", (0, 2), [365, 16618, 36229, 16974, 390], 2.25),
        ("normalized", (0, 5), [0, 0, 0, 0, 5550], 111.82),
        ("logistic", (0.5, 2.5), [223, 9863, 21279, 10037, 246], -3.07),
        ("bayesian", (0, 2), [68526, 128429, 68965], -1.26),
    ],
)
def test_the_llr_is_fastchesss(model, elo, counts, llr):
    assert matched(counts, Sprt(*elo), model).llr == pytest.approx(llr, abs=0.01, rel=3e-4)


def test_all_the_fastchess_cases(reference_data):
    cases = json.loads((reference_data / "ratings/elo_sprt_reference.json").read_text())

    def counts(given):
        return given.get("pentanomial") or [given["losses"], given["draws"], given["wins"]]

    fields = {"elo_error95": "error", "nelo_error95": "nelo_error", "los_percent": "los"}
    for case in cases["elo_cases"]:
        found = vars(matched(counts(case["input"])))
        for name, value in case["expected"].items():
            assert name == "score" or found[fields.get(name, name)] == pytest.approx(
                value, abs=0.01
            )
    tests = [case for case in cases["sprt_cases"] if case["source"] == "fastchess"]
    llrs = [matched(counts(c["input"]), Sprt(c["elo0"], c["elo1"]), c["model"]).llr for c in tests]
    assert (
        llrs == pytest.approx([case["llr"] for case in tests], abs=0.01, rel=3e-4)
        and len(tests) == 12
    )


@pytest.mark.parametrize("model", ["normalized", "logistic", "bayesian"])
@pytest.mark.parametrize("elo", [(0, 5), (-1000, 1000), (300, 900)])
def test_extreme_results_give_finite_figures(model, elo):
    for counts in (
        [144, 3, 1, 0, 0],
        [0, 0, 500, 0, 0],
        [0, 0, 0, 0, 1],
        [0, 0, 0, 0, 10**5],
        [1, 0, 0],
    ):
        found = matched(counts, Sprt(*elo), model)
        assert np.isfinite([found.elo, found.error, found.los, found.nelo, found.llr]).all()
    assert matched([144, 3, 1, 0, 0]).elo == pytest.approx(400 * math.log10(1.25 / 146.75))


@pytest.mark.parametrize("counts", [[0, 30, 970], [0, 0, 400], [0, 700, 300]])
def test_bayeselo_decides_without_a_loss_or_without_a_win(counts):
    assert matched(counts, Sprt(0, 10), "bayesian").decision == "H1"
    assert matched(counts[::-1], Sprt(0, 10), "bayesian").decision == "H0"


@pytest.mark.parametrize(
    ("counts", "los"), [([0, 0, 0, 0, 2], 75), ([0, 0, 0, 1, 2], 87.5), ([4, 0, 0, 0, 0], 6.25)]
)
def test_a_few_rounds_show_no_more_than_as_many_tosses_of_a_coin(counts, los):
    found = matched(counts)
    assert found.los == los and found.error >= abs(found.elo)


@pytest.mark.parametrize("model", ["normalized", "logistic"])
def test_error_rates_keep_to_alpha_and_beta(model):
    false_alarms, misses = sprt_errors(Sprt(0, 60, 0.05, 0.15), model, runs=600)
    assert 0.015 < false_alarms < 0.07 and 0.09 < misses < 0.18


@pytest.mark.parametrize(
    ("game", "strong"),
    [("connect_four", "mcts:sims=10"), ("hearts", "ismcts:sims=20"), ("gym/CartPole-v1", None)],
)
def test_it_stops_at_the_deciding_round_whatever_the_workers(game, strong):
    agents, sprt = [strong or "random:name=a", "random"], "0,20" if strong else "100,200"
    results = arena.tournament(game, agents, sprt=sprt, out="a.db", workers=1)
    assert results.match.decision == ("H1" if strong else "H0")
    assert arena.tournament(game, agents, sprt=sprt, out="b.db", workers=3).match == results.match
    assert stored("a.db") == stored("b.db") and arena.resume("a.db").games == results.games
    with sqlite3.connect("b.db") as db:
        db.execute("DELETE FROM games WHERE id > ?", (results.games - 2,))
    db.close()
    assert arena.ratings("b.db").match.decision is None
    assert arena.resume("b.db").match == results.match


def test_the_command_tells_the_llr_from_the_first_entrants_side():
    line = "tournament", "connect_four", "random", "mcts:sims=50", "--sprt", "-5,5", "--out", "r.db"
    early = run(*line, "--games", 10, "--json")
    found = json.loads(early.stdout)["match"]
    assert found["decision"] is None and found["llr"] < 0 and "LLR" in early.stderr
    assert "H0 is accepted" in run(*line, "--games", 5000).stdout


def test_repeated_rounds_decide_nothing():
    agents = ["alphabeta:depth=9", "random"]
    results = arena.tournament(
        "tic_tac_toe:rows=1,columns=3,connect=2", agents, sprt="0,5", games=4000, openings=0
    )
    assert results.games == 4000 and results.match.decision is None and results.match.elo > 100


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"sprt": "5,0"}, "ELO0 below ELO1"),
        ({"sprt": "5"}, "ELO0,ELO1,ALPHA,BETA"),
        ({"sprt": "0,5,0.9"}, "at most 0.49"),
        ({"sprt": "0,nan"}, "bad value"),
        ({"sprt": "0,5", "sprt_model": "fide"}, "logistic"),
        ({"sprt": "0,5", "format": "swiss"}, "takes no format"),
        ({"sprt": "0,5", "agents": ["random"] * 3}, "two entrants, not 3"),
    ],
)
def test_bad_tests_are_refused(options, problem):
    with pytest.raises(arena.InputError, match=problem):
        arena.tournament("tic_tac_toe", **{"agents": ["random"] * 2} | options)
