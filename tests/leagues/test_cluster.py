import contextlib
import shutil
import socket
import sqlite3
from pathlib import Path

import psutil
import pytest

import arena
from arena.games import cluster as dask_site
from harness import alive, contents, launch, stored, wait_for
from loopback import Loopback

ENTRANTS = ["random", "mcts:sims=300", "alphabeta:depth=4"]
QUICK = {"anchors": ["random"], "rating_games": 4}


@pytest.fixture(scope="module")
def cluster():
    with Loopback() as made:
        made.add_worker()
        made.add_worker("--no-nanny")
        yield made


def count(path):
    with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT count(*) FROM games").fetchone()[0]
    return 0


def servants(worker):
    """The processes that play for it."""
    spawned = []
    for one in worker.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            spawned += [one] * ("child_main" in str(one.cmdline()))
    return spawned


def test_with_a_worker_and_then_the_client_killed_it_holds_the_games_of_a_local_run():
    arena.tournament("connect_four", ENTRANTS, games=6000, out="local.db")
    with Loopback() as cluster:
        command = "tournament", "connect_four", *ENTRANTS, "--games", 6000, "--out", "r.db"
        client, doomed = (
            launch(*command, "--cluster", cluster.address),
            cluster.add_worker("--no-nanny"),
        )
        wait_for(lambda: Path("r.db").exists() and count("r.db"))
        orphans, late = servants(doomed), cluster.add_worker()
        doomed.kill()
        before = count("r.db")
        wait_for(lambda: servants(late) and count("r.db") > before + 10)
        everyone = cluster.scheduler, late, *late.children(recursive=True), client
        sockets = [each for process in everyone for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        client.kill()
        assert "Traceback" not in client.communicate()[1] and count("r.db") < 18_000
        wait_for(lambda: not servants(late) and not any(map(alive, orphans)))
        arena.resume("r.db", cluster=cluster.address)
    assert stored("r.db") == stored("local.db")


def test_files_and_checkpoints_reach_workers_that_cannot_read_them(cluster):
    Path("mine/parts").mkdir(parents=True)
    Path("mine/parts/choice.py").write_text("PLACE = -1")
    Path("mine/bot.py").write_text(
        "class Last:\n    def act(self, view):\n        from parts import choice\n"
        "        return view.legal_actions[choice.PLACE]"
    )
    Path("mine/rules.py").write_text(
        "from arena.games.board.in_a_row import TicTacToe\nclass Plain(TicTacToe): pass"
    )
    game, agents = "mine/rules.py:Plain", ["mine/bot.py:Last", "mine/run"]
    arena.train(game, "sarsa", out="mine/run", steps=50, **QUICK)
    arena.tournament(game, agents, games=20, out="local.db", workers=1)
    submit = dask_site.Cluster.submit

    def without_files(*arguments, **options):
        shutil.rmtree("mine", ignore_errors=True)
        return submit(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dask_site.Cluster, "submit", without_files)
        arena.tournament(game, agents, games=20, out="r.db", cluster=cluster.address, workers=1)
    assert stored("r.db") == stored("local.db") and not any(game.forfeit for game in stored("r.db"))


def test_a_bot_hashes_as_it_does_here_and_its_traceback_comes_back(cluster, caplog):
    Path("bot.py").write_text(
        "class Bot:\n    def act(self, view):\n        assert len(view.history) < 7, 'tired'\n"
        "        return min(view.legal_actions, key=lambda action: hash(str(action)))"
    )
    agents, options = ["bot.py:Bot", "random"], {"games": 6, "workers": 1}
    arena.tournament("tic_tac_toe", agents, out="r.db", cluster=cluster.address, **options)
    assert caplog.text.count("line 3, in act\n    assert len(view.history) < 7") == 1
    arena.tournament("tic_tac_toe", agents, out="local.db", **options)
    assert stored("r.db") == stored("local.db")


@pytest.mark.parametrize(
    ("learner", "steps"),
    [("alphazero:games=8,lanes=2,width=8", 4), ("ppo:lanes=2,games=4,rollout=10,width=8", 640)],
)
def test_training_equals_a_local_run_though_its_lanes_are_killed(cluster, learner, steps):
    settings, killed = {"steps": steps, "every": steps // 2, "league": "pfsp", **QUICK}, []

    def kill_once(training):
        if training.steps >= steps // 4 and not killed:
            killed.extend(servants(cluster.workers[1]))
            for process in killed:
                process.kill()

    arena.train("tic_tac_toe", learner, out="local", **settings)
    arena.train(
        "tic_tac_toe", learner, out="away", cluster=cluster.address, progress=kill_once, **settings
    )
    assert killed and contents("away") == contents("local")


def test_what_a_worker_lacks_is_an_error_and_no_forfeit(cluster, monkeypatch):
    monkeypatch.setenv("ONLY_HERE", "1")
    Path("bot.py").write_text(
        "import os\nos.environ['ONLY_HERE']\nclass Bot:\n  def act(s, v): ..."
    )
    with pytest.raises(arena.InputError, match=r"cannot play on a worker: .*ONLY_HERE"):
        arena.tournament(
            "tic_tac_toe", ["bot.py:Bot", "random"], out="r.db", cluster=cluster.address
        )
    monkeypatch.setattr(dask_site, "version", lambda: "another")
    with pytest.raises(arena.InputError, match="other versions of Arena"):
        arena.tournament("tic_tac_toe", ["random"] * 2, out="r.db", cluster=cluster.address)
    assert not Path("r.db").exists()


def test_a_scheduler_that_goes_away_ends_the_run_with_one_line():
    with Loopback() as cluster:
        cluster.add_worker("--no-nanny")
        command = "tournament", "connect_four", *ENTRANTS, "--games", 10**5, "--out", "r.db"
        client = launch(*command, "--cluster", cluster.address)
        wait_for(lambda: Path("r.db").exists() and count("r.db"))
        cluster.scheduler.kill()
        errors = client.communicate(timeout=100)[1]
    assert client.returncode == 1 and "the cluster failed" in errors.splitlines()[-1]
    assert "Traceback" not in errors and count("r.db")


def test_a_wrong_address_is_bad_input(monkeypatch):
    monkeypatch.setattr(dask_site, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        addresses = {f"127.0.0.1:{unused.getsockname()[1]}": "cannot reach", "": "is written as"}
        for address, message in addresses.items():
            with pytest.raises(arena.InputError, match=message):
                arena.tournament("hex", ["random"] * 2, cluster=address)
