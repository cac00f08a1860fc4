import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import arena
from arena.games.registry import find_game
from harness import after, load_game, run

LAKE = "SFFF\nFHFH\nFFFH\nHFFG\n"


def test_the_cliff_agrees_with_gymnasiums():
    env, rng = gymnasium.make("CliffWalking-v1"), np.random.default_rng(0)
    env.reset(seed=0)
    position, total = arena.Position(load_game("gridworld")), 0
    for action in rng.choice(4, 900, p=[0.35, 0.2, 0.15, 0.3]).tolist():
        cell, reward, is_over, *_ = env.step([0, 2, 3, 1][action])
        position.play(action)
        total += reward
        assert (position.state.cell, position.returns, position.is_over) == (cell, [total], is_over)
        if is_over:
            break
    assert total < -100


def test_a_slip_goes_any_other_way():
    position = after(load_game("gridworld:slip=0.3"), "up")
    assert position.chances == pytest.approx({0: 0.7, 1: 0.1, 2: 0.1, 3: 0.1})


@pytest.mark.parametrize(
    "data",
    [
        LAKE.replace("\n", "\r\n").encode("utf-8-sig"),
        LAKE.replace("F", ".").replace("...", "…").encode("utf-16"),
        b"\n s f f f \n f\th f h\n\nFFFH\nHFFG",
    ],
)
def test_a_map_as_people_save_it(data):
    Path("lake.txt").write_text(LAKE)
    clean = find_game("gridworld:map=lake.txt")
    Path("lake.txt").write_bytes(data)
    saved = find_game(f"gridworld:map={Path('lake.txt').resolve()}")
    assert (saved.identity, saved.origin, saved.spec) == (clean.identity, clean.origin, clean.spec)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S..\n.G\n", "line 2 of the map has 2 cells, and the first has 3"),
        ("\nS.x.G\n", "line 2 of the map has 'X'"),
        ("..G\n", "one S, where play starts, not 0"),
        ("", "one S"),
        ("S" + "." * 10_000, "the limit is 10,000"),
    ],
)
def test_a_bad_map_is_refused(text, message):
    Path("map.txt").write_text(text)
    with pytest.raises(arena.InputError, match=message):
        arena.load_game("gridworld:map=map.txt")


def test_a_mistyped_name_and_a_missing_file():
    with pytest.raises(arena.InputError, match="did you mean 'cliff_walk'"):
        arena.load_game("gridworld:map=clif_walk")
    with pytest.raises(arena.InputError, match=r"cannot read nowhere\.txt"):
        arena.load_game("gridworld:map=nowhere.txt")


def test_a_run_follows_its_map_and_is_drawn_on_it():
    Path("maps").mkdir()
    Path("maps/hook.txt").write_text("S#G\n...\n")
    Path("maps/run.toml").write_text('game = "gridworld:map=hook.txt"\nout = "run"')
    arena.train(learners="value_iteration:discount=1", config="maps/run.toml")
    game = "gridworld:map=maps/hook.txt"
    assert json.loads(run("analyse", game, "maps/run", "--map", "--json").stdout) == {
        "terrain": [["S", "#", "G"], [".", ".", "."]],
        "moves": [["down", None, None], ["right", "right", "up"]],
        "values": [[-4, None, None], [-3, -2, -1]],
    }
    drawn = run("resume", "maps/run").stdout.splitlines()
    assert [line.split() for line in drawn[:2]] == [
        ["↓-4.00", "#", "G"],
        ["→-3.00", "→-2.00", "↑-1.00"],
    ]
    Path("maps/hook.txt").write_text("S.G\n...\n")
    with pytest.raises(arena.InputError, match="was trained on rules"):
        arena.value_map(game, "maps/run")
    with pytest.raises(arena.InputError, match="not played on a map"):
        arena.value_map("hex", "random")
