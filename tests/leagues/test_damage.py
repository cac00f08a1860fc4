"""Kills, full disks, files that were cut short, and files of other versions."""

import json
import random
import resource
import shutil
import sqlite3
from pathlib import Path

import pytest

import arena
import kills
from arena.agents import checkpoints
from arena.leagues import store
from harness import ROOT, contents, run, stored

KEPT = ROOT / "tests" / "formats"
MATCH = "tournament", "tic_tac_toe", "random", "random", "--games", 20_000
TRAINING = (
    "train",
    "tic_tac_toe",
    "q_learning",
    "--steps",
    20_000,
    "--every",
    500,
    "--anchor",
    "random",
    "--rating-games",
    2,
)


def files(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("[!.]*") if file.is_file()}


@pytest.mark.parametrize("name", ["robin.db", "maze"])
def test_random_kills_lose_nothing(name, tmp_path):
    assert kills.survive(name, 3, tmp_path, random.Random(0))


@pytest.mark.parametrize(("command", "room"), [(MATCH, 1_000_000), (TRAINING, 700_000)])
def test_a_full_disk_gives_one_line_and_the_run_goes_on_later(command, room):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert run(*command, "--out", "whole").returncode == 0
    failed = run(*command, "--out", "cut", preexec_fn=fill)
    assert failed.returncode == 1 and "Traceback" not in failed.stderr
    assert "cannot write" in failed.stderr and "what was stored is kept" in failed.stderr
    assert 0 < len(stored("cut")) < len(stored("whole"))
    arena.resume("cut")
    assert stored("cut") == stored("whole")
    assert Path("cut").is_file() or contents("cut") == contents("whole")
    if command == MATCH:
        failed = run("export", "whole", "--out", "games.jsonl", preexec_fn=fill)
        assert (failed.returncode, len(failed.stderr.splitlines())) == (1, 1)
        assert not Path("games.jsonl").exists()


@pytest.mark.parametrize("share", [0.002, 0.3, 0.999])
@pytest.mark.parametrize(
    "name", ["results.db", "league/results.db", "league/run.json", "league/checkpoint.safetensors"]
)
def test_a_truncated_file_is_named_and_left_as_it_is(name, share):
    shutil.copytree(KEPT / "1", "kept")
    path = Path("kept", name)
    path.write_bytes(path.read_bytes()[: max(1, int(share * path.stat().st_size))])
    before = files("kept")
    with pytest.raises(arena.InputError, match=f"{path} .*damaged"):
        arena.resume(Path("kept", name.partition("/")[0]))
    assert files("kept") == before


def test_each_format_version_is_kept():
    newest = max(store.FORMAT_VERSION, checkpoints.FORMAT_VERSION)
    assert sorted(int(folder.name) for folder in KEPT.iterdir()) == [*range(1, newest + 1)]


@pytest.mark.parametrize("version", [folder.name for folder in KEPT.iterdir()])
def test_kept_files_open_whole_and_go_on(version):
    shutil.copytree(KEPT / version, ".", dirs_exist_ok=True)
    arena.export("results.db", out="now.jsonl")
    then, now = (
        map(json.loads, Path(f).read_text().splitlines()) for f in ("games.jsonl", "now.jsonl")
    )
    assert all(old.items() <= new.items() for old, new in zip(then, now, strict=True))
    assert arena.resume("results.db").games == len(stored("results.db"))

    for name, moves in json.loads(Path("moves.json").read_text()).items():
        settings = checkpoints.read_settings(Path(name))
        for agent, (move, value) in moves.items():
            [found] = arena.analyse(settings.game_spec, agent)
            assert found.value == pytest.approx(value, abs=1e-4)
            assert found.move == move or list(map(float, found.move.split())) == pytest.approx(
                list(map(float, move.split())), abs=1e-3
            )
        before = stored(name)
        done = arena.train(
            settings.game_spec, settings.learners, out=name, steps=2 * settings.steps
        )
        assert done.steps == 2 * settings.steps and stored(name)[: len(before)] == before


def test_files_of_a_newer_version_are_refused_untouched():
    shutil.copytree(KEPT / "1", "kept")
    with sqlite3.connect("kept/results.db") as database:
        database.execute(f"PRAGMA user_version = {store.FORMAT_VERSION + 1}")
    settings = Path("kept/league/run.json")
    newer = {"arena_format": checkpoints.FORMAT_VERSION + 1, "unheard_of": True}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | newer))
    before = files("kept")
    for path in ("kept/results.db", "kept/league"):
        for use in (arena.resume, arena.ratings, arena.export, arena.report):
            with pytest.raises(arena.InputError, match="newer version of Arena"):
                use(path)
    with pytest.raises(arena.InputError, match="newer version of Arena"):
        arena.tournament("tic_tac_toe", ["random", "kept/league"], out="kept/results.db")
    assert files("kept") == before
