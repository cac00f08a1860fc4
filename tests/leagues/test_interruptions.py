import signal
import sqlite3
from pathlib import Path

import pytest

import arena
from arena.leagues.store import Store
from harness import BOTS, alive, launch, run, wait_for

ENTRANTS = ["random", "mcts:sims=300", "alphabeta:depth=4"]


def tournament(out, games, workers=2):
    return (
        "tournament",
        "connect_four",
        *ENTRANTS,
        "--games",
        games,
        "--out",
        out,
        "--workers",
        workers,
    )


def count(path):
    try:
        with Store(Path(path)) as store:
            return len(store.outcomes()[0])
    except arena.InputError:  # Not begun yet.
        return 0


def test_a_kill_in_the_middle_of_a_write_loses_nothing_stored():
    arguments = "tournament", "connect_four", "random", "random", "--games", 300_000, "--out"
    run(*arguments, "whole.db")
    process = launch(*arguments, "r.db")
    wait_for(lambda: Path("r.db-journal").exists() and Path("r.db").stat().st_size > 5_000_000)
    process.kill()
    process.communicate()
    assert run(*arguments, "r.db").returncode == 0
    query = "SELECT id, players, returns, moves FROM games"
    found, expected = (
        sqlite3.connect(name).execute(query).fetchall() for name in ("r.db", "whole.db")
    )
    assert found == expected


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_no_worker_bot_or_child_of_a_bot_outlives_the_run(how):
    process = launch("tournament", "tic_tac_toe", f"{BOTS}:Spawner", "random", "--timeout", 300)
    wait_for(lambda: list(Path().glob("thinking-*")))
    family = process.children(recursive=True)
    assert len(family) >= 3
    process.send_signal(how)
    _, errors = process.communicate(timeout=20)
    wait_for(lambda: not any(map(alive, family)), seconds=20)
    if how == signal.SIGINT:
        assert process.returncode == 130 and "arena resume runs/" in errors
        assert "Traceback" not in errors


def test_a_second_run_on_one_file_is_refused_and_harms_nothing():
    first = launch(*tournament("r.db", 100_000))
    wait_for(lambda: count("r.db"))
    Path("link.db").symlink_to("r.db")
    second = run(*tournament("link.db", 10))
    assert (second.returncode, second.stderr) == (
        2,
        "arena: another run is writing to link.db\n",
    )
    before = count("r.db")
    wait_for(lambda: count("r.db") > before)
    first.kill()
    first.communicate()
    assert sqlite3.connect("r.db").execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_a_killed_worker_ends_the_run_with_one_line():
    process = launch(*tournament("r.db", 100_000))
    wait_for(lambda: count("r.db"))
    next(child for child in process.children() if "child_main" in " ".join(child.cmdline())).kill()
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 1 and "worker process ended (SIGKILL)" in errors.splitlines()[-1]
    assert count("r.db")
