"""Folders and files whose names hold what also has a meaning in a spec, a shell or a URL."""

import shlex
import shutil
from pathlib import Path

import pytest

import arena
from harness import ROOT, invoke

AWKWARD = 'sweep:rate=0.1, it\'s "[b]" 50%? #é*::x.py:y '


def succeeds(*arguments):
    result = invoke(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(
    "out", ["runs/12:30", "12:30/run", "dqn:rate=0.1", "random", "mcts:sims=1", "-x", AWKWARD]
)
def test_a_run_is_entered_and_resumed_as_training_says(out):
    text = succeeds("train", "kuhn_poker", "cfr", "--steps", "50", f"--out={out}")
    (command,) = (line.partition(": ")[2] for line in text.splitlines() if "Enter it" in line)
    _, _, game, agent, _ = shlex.split(command)
    assert arena.exploitability(game, agent).exploitability < 0.02  # Random play's is 0.46.
    assert arena.resume(out).steps == 50

    entrants = [agent, f"{agent}:snapshot=latest,name=latest", "random"]
    arena.tournament(game, entrants, games=2, out="games.db", workers=1)
    assert arena.resume("games.db", workers=1).games == 6


def test_everything_works_inside_an_awkward_folder(monkeypatch):
    (folder := Path(AWKWARD)).mkdir()
    shutil.copy(ROOT / "examples" / "my_bot.py", folder)
    (folder / "map.txt").write_text("S..G\n")
    monkeypatch.chdir(folder)
    quick = {"steps": 100, "rating_games": 2}
    arena.train("tic_tac_toe", "q_learning", out="a:1", anchors=["random"], **quick)
    arena.train(
        "tic_tac_toe", "q_learning", out="b:2", anchors=["a:1", "my_bot.py:Middle"], **quick
    )
    arena.train("gridworld:map=map.txt", "q_learning", out="c", **quick)
    Path("t.toml").write_text(
        'game = "tic_tac_toe"\nagents = ["b:2:snapshot=0", "my_bot.py:Middle"]\nout = "t.db"\n'
    )

    monkeypatch.chdir("..")
    assert [arena.resume(folder / run).steps for run in ("b:2", "c")] == [100, 100]
    assert arena.tournament(config=folder / "t.toml", games=2, workers=1).games == 2
    assert arena.resume(folder / "t.db", workers=1).games == 2
    entrants = [f"{folder}/my_bot.py:Middle", f"{folder}/b:2"]
    assert arena.tournament("tic_tac_toe", entrants, games=2, workers=1).games == 2
    assert list((folder / "b:2" / "events").iterdir())
    succeeds("report", str(folder / "b:2"))
    succeeds("play", "tic_tac_toe", f"{folder}/b:2", f"{folder}/a:1")
