from pathlib import Path

import pytest

import arena
from arena.agents.clock import Clocks, TimeControl
from harness import stored


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("10+0.1", (10, 0.1, 0)),
        ("40/2:30", (150, 0, 40)),
        ("40/60+.5", (60, 0.5, 40)),
        ("5", (5, 0, 0)),
    ],
)
def test_time_controls(text, meant):
    assert TimeControl.parse(text) == meant == TimeControl.parse(str(TimeControl.parse(text)))


@pytest.mark.parametrize("text", ["", "0", "-1", "10+", "fast", "1e9", "inf", "10+1+1", "40/"])
def test_bad_time_controls(text):
    with pytest.raises(arena.InputError, match="time control"):
        TimeControl.parse(text)


def test_a_period_is_renewed_and_what_is_left_carries_over():
    clocks = Clocks(TimeControl(10, 1, 2), 2)
    left = [(clocks.punch(0, 3), clocks.left[0])[1] for _ in range(4)]
    assert left == [8, 16, 14, 22] and clocks.reading(1)[:4] == (10, 22, 1, 2)


def test_the_allowance_lasts_however_long_the_game():
    clocks = Clocks(TimeControl(1), 1)
    for _ in range(300):
        clocks.punch(0, 1.2 * clocks.reading(0).allowance)
    assert 0.04 < clocks.left[0] < 0.2


@pytest.mark.parametrize(
    ("game", "agents"),
    [
        ("connect_four", ["mcts", "alphabeta"]),
        ("leduc_poker", ["ismcts", "pimc"]),
        ("openspiel/pig:winscore=10", ["mcts", "random"]),
    ],
)
def test_searches_go_by_the_clock_and_keep_within_it(game, agents):
    results = arena.tournament(game, agents, games=2, tc="1", margin=2, out="r.db", workers=1)
    assert not any(row.forfeits for row in results.standings)
    timed = [note for game in stored("r.db") for note in game.notes if note.clock is not None]
    assert max(note.seconds for note in timed) > 0.03  # Far more than their default budgets take.
    assert all(note.clock < 1 for note in timed)


def test_a_budget_of_its_own_gives_the_games_of_a_run_without_clocks():
    agents = ["mcts:sims=50", "alphabeta:depth=2"]
    for out, tc in (("timed.db", "1000"), ("free.db", None)):
        arena.tournament("connect_four", agents, games=10, tc=tc, out=out, workers=1)
    assert [game.moves for game in stored("timed.db")] == [game.moves for game in stored("free.db")]


def test_a_bot_sees_its_clock_and_loses_when_it_runs_out():
    Path("slow.py").write_text(
        "import time\n"
        "class Slow:\n"
        "    def act(self, view):\n"
        "        assert view.time_left <= view.clock.own <= 0.5\n"
        "        time.sleep(0.2)\n"
        "        return view.legal_actions[0]\n"
    )
    arena.tournament(
        "hex:size=5", ["slow.py:Slow", "random"], games=2, tc="0.5", out="r.db", openings=0
    )
    for game in stored("r.db"):
        assert game.reason == "forfeit: timeout: out of time" and len(game.moves) <= 5
        assert game.players[game.forfeit] == "slow.py:Slow"


@pytest.mark.parametrize(
    ("game", "options", "problem"),
    [
        ("connect_four", {"margin": 1}, "margin needs a time control"),
        ("connect_four", {"resign": "600,3,1"}, "SCORE,MOVES"),
        ("connect_four", {"draw": "x"}, "bad value 'x'"),
        ("leduc_poker", {"resign": 600}, "won, drawn or lost"),
    ],
)
def test_conditions_that_cannot_hold_are_refused(game, options, problem):
    with pytest.raises(arena.InputError, match=problem):
        arena.tournament(game, ["random", "random"], **options)


def test_a_file_keeps_its_time_control():
    options = {"game": "connect_four", "agents": ["random", "random"], "out": "r.db", "workers": 1}
    arena.tournament(**options, games=2, tc="1:00+1")
    assert (
        arena.tournament(**options, games=4).games == 4 and stored("r.db")[-1].notes[-1].clock > 60
    )
    with pytest.raises(arena.InputError, match=r"has tc 60\+1, not 10"):
        arena.tournament(**options, tc=10)
