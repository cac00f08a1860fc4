import json
from pathlib import Path

import pytest

import arena
from harness import run, stored


def test_it_finds_that_more_simulations_win_and_confirms_that_on_fresh_games():
    line = (
        "tune",
        "connect_four",
        "mcts:sims=2..400,c=1..2,reuse=true|false",
        "--against",
        "mcts:sims=40",
    )
    line += "--trials", 16, "--games", 20, "--out", "tuned"
    found = json.loads(run(*line, "--json").stdout)
    options = dict(item.split("=") for item in found["best"].removeprefix("mcts:").split(","))
    assert int(options["sims"]) > 150 and 1 <= float(options["c"]) <= 2 and found["confirmed"]
    assert found["confirmation"]["games"] == 160
    seeds = [{game.seed for game in stored(path)} for path in sorted(Path("tuned").glob("*.db"))]
    assert len(seeds) == 3 and not seeds[0] & (seeds[1] | seeds[2])
    games = stored("tuned/trials.db")
    assert f"Best: {found['best']}" in run(*line).stdout and stored("tuned/trials.db") == games


def test_options_that_change_nothing_are_not_confirmed():
    found = arena.tune("connect_four", "mcts:sims=20,memory=10..20", trials=4, games=20)
    assert not found.confirmed and found.against == "mcts:sims=20"


@pytest.mark.parametrize(
    ("agent", "problem"),
    [
        ("mcts", "a range or choices"),
        ("mcts:c=2..1", "must rise"),
        ("mcts:implicit=0..2", "at most 1"),
        ("mcts:cc=1..2", "did you mean"),
    ],
)
def test_bad_ranges_are_refused_before_play(agent, problem):
    with pytest.raises(arena.InputError, match=problem):
        arena.tune("connect_four", agent, out="tuned")
    assert not Path("tuned").exists()


def test_a_bots_float_is_tuned_in_fractions_on_secret_deals_and_its_range_may_change(tmp_path):
    (tmp_path / "bot.py").write_text(
        "class Bot:\n"
        "    def __init__(self, daring: float = 0):\n"
        "        self.daring = daring\n"
        "    def act(self, view):\n"
        "        return int(view.rng.random() < self.daring)\n"
    )
    for ends in ("0..1", "0.2..0.3"):
        found = arena.tune(
            "kuhn_poker", f"bot.py:Bot,daring={ends}", trials=2, games=2, out="t", workers=1
        )
        assert all(0 < float(spec.rpartition("=")[2]) < 1 for spec in found.trials)
    assert len({game.seed for game in arena.read_games("t/trials.db")}) == 4
