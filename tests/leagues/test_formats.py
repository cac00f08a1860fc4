import itertools
import json
import shutil
import sqlite3
from collections import Counter

import numpy as np
import pytest

import arena
from arena.leagues.formats.knockout import seeding
from harness import run, stored
from simulated import judged, tournament

LADDER = ["mcts:sims=1000", "mcts:sims=100", "mcts:sims=20", "mcts:sims=5", "random"]


def meetings(games):
    return Counter(frozenset(pair) for pair in games.players.tolist())


@pytest.mark.parametrize(("count", "stages"), [(2, 1), (7, 5), (16, 6), (33, 8), (1000, 12)])
def test_swiss_repeats_no_pairing_or_bye_and_finds_the_best(count, stages):
    elos = np.random.default_rng(0).permutation(count) * 3000 / count
    format, games = tournament(elos, np.random.default_rng(0), format="swiss", games=20)
    assert set(meetings(games).values()) == {20} and len(games.seed) == format.games
    played = np.bincount(games.players.ravel()) // 20
    assert set(played) <= {stages, stages - 1} and (played < stages).sum() == stages * (count % 2)
    gaps = np.abs(np.diff(elos[games.players])).reshape(stages, -1).mean(axis=1)
    assert count < 16 or gaps[-2] < 0.7 * gaps[0]  # Like meets like.


def test_a_swiss_longer_than_a_round_robin_starts_again():
    games = tournament(np.zeros(4), np.random.default_rng(0), format="swiss", games=2, stages=6)[1]
    assert list(meetings(games).values()) == [4] * 6


def test_a_knockout_keeps_top_seeds_apart_and_gives_them_the_byes():
    assert seeding(8) == [0, 7, 3, 4, 1, 6, 2, 5]
    format, _ = tournament(
        -400 * np.arange(6), np.random.default_rng(0), format="knockout", games=40
    )
    ties = [(tie.stage, tie.winner + tie.loser) for tie in format.bracket]
    assert ties == [(1, "34"), (1, "25"), (2, "03"), (2, "12"), (3, "01")]


def test_a_level_match_goes_to_tie_breaks_and_then_to_the_higher_seed():
    agents = ["alphabeta:depth=9,name=b", "alphabeta:depth=9,name=a"]
    done = run("tournament", "tic_tac_toe", *agents, "--format", "knockout", "--games", 4, "--json")
    results = json.loads(done.stdout)
    assert results["bracket"] == [{"stage": 1, "winner": "b", "loser": "a", "score": 0.5}]
    assert results["games"] == 4 + 20


def test_adaptive_ranks_as_well_as_a_round_robin_in_half_the_games_and_its_intervals_cover():
    rng, rows = np.random.default_rng(0), []
    for _ in range(25):
        elos = rng.normal(0, 400, 32)
        half = tournament(elos, rng, most=2480, format="adaptive", games=10)
        rows.append([judged(elos, *tournament(elos, rng, games=10)), judged(elos, *half)])
    (whole, _), (adaptive, covered) = np.mean(rows, axis=0)
    assert adaptive < 1.1 * whole and covered > 0.92


def test_adaptive_stops_at_a_precision_and_goes_on_to_a_finer_one():
    options = {"game": "connect_four", "agents": LADDER[1:], "format": "adaptive", "out": "r.db"}
    for precision in (60, 30):
        results = arena.tournament(**options, precision=precision)
        widest = max(row.high - row.elo for row in results.standings)
        assert 0.85 * precision < widest <= precision
    assert arena.resume("r.db").games == results.games


@pytest.mark.parametrize("format", ["swiss", "knockout", "adaptive"])
def test_workers_and_interruptions_change_no_game(format):
    options = {"game": "connect_four", "agents": LADDER, "format": format, "games": 20}
    whole = arena.tournament(**options, out="a.db", workers=1)
    assert whole.standings[0].name == LADDER[0]
    games = stored("a.db")
    # As a kill leaves it: a round was lost while the next was stored, and nothing came after.
    shutil.copy("a.db", "b.db")
    with sqlite3.connect("b.db") as db:
        db.execute("DELETE FROM games WHERE id IN (43, 44) OR id > 46")
    db.close()
    assert arena.resume("b.db", workers=3).bracket == whole.bracket
    assert stored("b.db") == games
    assert all(
        a.players == b.players[::-1]
        for a, b in itertools.islice(itertools.pairwise(games), 0, None, 2)
    )


@pytest.mark.parametrize(
    ("game", "options", "problem"),
    [
        ("arcade/breakout", {"format": "swiss"}, "needs a game with opponents"),
        ("connect_four", {"stages": 3}, "needs --format swiss"),
        ("connect_four", {"precision": 3}, "needs --format adaptive"),
        ("connect_four", {"format": "swis"}, "did you mean 'swiss'"),
        ("connect_four", {"format": "swiss", "games": 10**7, "stages": 99}, "limited to"),
    ],
)
def test_what_does_not_fit_is_refused(game, options, problem):
    with pytest.raises(arena.InputError, match=problem):
        arena.tournament(game, ["random"] * 3, **options)


def test_a_swiss_takes_more_stages_but_no_more_entrants():
    options = {"game": "hearts", "format": "swiss", "out": "r.db", "games": 2, "workers": 1}
    arena.tournament(**options, agents=["random"] * 4, stages=1)
    assert arena.tournament(**options, agents=["random"] * 4, stages=3).games == 12
    with pytest.raises(arena.InputError, match="has entrants"):
        arena.tournament(**options, agents=["random"] * 5)
