"""What a training run says of its weights, its anchors and its members."""

import contextlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.agents import checkpoints
from arena.agents.agent import Agent, Decisions, Player, ResignationError
from arena.agents.learner import Opponent
from arena.agents.member import Member
from arena.agents.registry import find_entrant, find_learner
from arena.agents.sparring import Sparring
from arena.games.batch import Batch
from arena.games.registry import find_game
from arena.leagues.training import mixing, pool
from arena.leagues.training.ladder import Ladder, Tables
from arena.leagues.training.merit import Merit
from arena.terminal import training
from harness import ROOT, contents, load_game, stored

BOTS = f"{ROOT}/tests/support/training_bots.py"
QUICK = {"anchors": ["random"], "rating_games": 8}
PPO = "ppo:net=mlp,width=8,games=4,rollout=8"
TIRING = """
class Bot:
    games = 0

    def reset(self):
        self.games += 1

    def act(self, view):
        assert self.games <= {}
        return view.legal_actions[{}]
"""


def published(folder="run"):
    return json.loads(Path(folder, "ratings.json").read_text())


@pytest.mark.parametrize("length", [{"steps": 130}, {"minutes": 0.03}])
def test_the_final_weights_are_rated(length):
    done = arena.train("tic_tac_toe", "q_learning", out="run", every=10**9, **QUICK, **length)
    assert [rating.steps for rating in done.snapshots] == [0, done.steps] and done.steps
    assert "q_learning@1" in [row.name for row in arena.ratings("run").standings]
    before = contents("run")
    assert arena.resume("run").snapshots == done.snapshots and contents("run") == before


@pytest.mark.parametrize("is_killed", [False, True])
def test_closing_snapshots_leave_no_trace_in_an_extended_run(is_killed, monkeypatch):
    options = {"every": 100, "league": "psro", "pool": 4, **QUICK}
    learners = ["q_learning", "sarsa"]
    arena.train("tic_tac_toe", learners, out="whole", steps=350, **options)
    for steps in (30, 60, 200, 250):
        arena.train("tic_tac_toe", learners, out="parts", steps=steps, **options)
    if is_killed:  # After the files have gone, and before the games have.
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(Ladder, "withdraw", lambda _, names, *rest: names and 1 / 0)
            arena.train("tic_tac_toe", learners, out="parts", steps=350)
    arena.train("tic_tac_toe", learners, out="parts", steps=350)
    assert contents("whole") == contents("parts")


def test_a_run_of_the_first_format_gets_a_closing_snapshot_and_a_report_of_returns():
    shutil.copytree(ROOT / "tests/formats/1/solver", "run")
    assert "Return over time" in arena.report("run").read_text()
    before = stored("run")
    for steps in (11, 13):
        done = arena.train("kuhn_poker", "cfr", out="run", steps=steps)
        assert [rating.steps for rating in done.snapshots] == [0, 8, steps]
    assert stored("run")[: len(before)] == before
    assert json.loads(Path("run/run.json").read_text())["arena_format"] == 3


@pytest.mark.parametrize(
    ("game", "role", "bot", "reason"),
    [
        ("tic_tac_toe", "anchors", "Crash", "crash: .*oops"),
        ("gridworld", "anchors", "Illegal", "illegal move 99"),
        ("tic_tac_toe", "members", "Illegal", "illegal move 99"),
    ],
)
def test_a_failure_in_a_rating_game_stops_the_run_and_is_not_stored(game, role, bot, reason):
    options = QUICK | {role: [f"{BOTS}:{bot},name=bad"]}
    with pytest.raises(arena.InputError, match=f"^bad forfeited a rating game by {reason}"):
        arena.train(game, "q_learning", out="run", steps=100, **options)
    assert not Path("run/results.db").exists() and not Path("run/ratings.json").exists()


@pytest.mark.parametrize("learner", ["q_learning", f"{PPO},lanes=2"])
def test_a_mended_member_goes_on_without_its_old_games(learner):
    options = QUICK | {"members": ["bot.py:Bot,name=bot"], "steps": 2000, "every": 2000}
    options["out"] = "run"
    Path("bot.py").write_text(TIRING.format(30, 0))
    with pytest.raises(arena.InputError, match=r"^bot forfeited a training game by crash: .*mend"):
        arena.train("tic_tac_toe", learner, **options)
    before = stored("run")
    Path("bot.py").write_text(TIRING.format(10**9, -1))
    assert arena.train("tic_tac_toe", learner, **options).snapshots[-1].steps == 2000
    old, new = (
        {tuple(game.moves) for game in games if "bot" in game.players}
        for games in (before, stored("run"))
    )
    assert old and new and not old & new
    Path("bot.py").write_text(TIRING.format(10**9, 0))
    with pytest.raises(arena.InputError, match=r"^bot, or a file .* has been edited"):
        arena.resume("run")


def test_a_bot_can_be_mended_in_a_file_that_it_shares_with_another():
    options = QUICK | {"members": ["bot.py:Bot"], "anchors": ["bot.py:Other"], "out": "run"}
    other = "class Other:\n    def act(self, view):\n        return view.legal_actions[0]\n"
    Path("bot.py").write_text(TIRING.format(30, 0) + other)
    with pytest.raises(arena.InputError, match="forfeited a training game"):
        arena.train("tic_tac_toe", "q_learning", steps=1000, **options)
    Path("bot.py").write_text(TIRING.format(10**9, 0) + other)
    done = arena.train("tic_tac_toe", "q_learning", steps=1000, **options)
    assert done.steps == 1000 and done.anchors.keys() == {"bot.py:Bot", "bot.py:Other"}
    assert done.best == published()["best"]


def test_a_lone_anchor_that_fails_later_can_be_mended():
    source = "import os\nclass Bot:\n  def act(self, view):\n    return {}\n"
    Path("bot.py").write_text(source.format("os.path.isdir('late') * 99 + view.legal_actions[0]"))
    options = {"anchors": ["bot.py:Bot"], "every": 50, "rating_games": 8, "out": "run"}
    arena.train("tic_tac_toe", "q_learning", steps=50, **options)
    Path("late").mkdir()
    with pytest.raises(arena.InputError, match="forfeited a rating game by illegal move"):
        arena.train("tic_tac_toe", "q_learning", steps=100, **options)
    Path("bot.py").write_text(source.format("view.legal_actions[-1]"))
    done = arena.train("tic_tac_toe", "q_learning", steps=100, **options)
    assert len(done.snapshots) == 3 and done.anchors == {"bot.py:Bot": 0}
    assert {game.reason for game in stored("run")} == {"finished"}


def test_an_anchors_data_files_may_not_change():
    Path("bot.py").write_text(
        "class Bot:\n  def act(self, view):\n    return view.legal_actions[int(open('w').read())]\n"
    )
    Path("w").write_text("0")
    arena.train("tic_tac_toe", "q_learning", out="run", steps=9, anchors=["bot.py:Bot"])
    Path("w").write_text("-1")
    with pytest.raises(arena.InputError, match="or a file that it reads, has been edited"):
        arena.train("tic_tac_toe", "q_learning", out="run", steps=20)


@pytest.mark.parametrize(
    ("learner", "steps"),
    [
        ("q_learning", 40),
        (PPO, 320),
        ("dqn:net=mlp,width=8,games=4,rollout=8,replay=512,warmup=8,batch=8", 320),
        ("alphazero:net=mlp,width=8,games=2,lanes=2,sims=2,batch=8", 4),
    ],
)
def test_a_member_sees_whole_games_also_after_a_resume(learner, steps):
    options = QUICK | {"members": [f"{BOTS}:Planner,name=bot"], "every": steps // 2}
    done = arena.train("tic_tac_toe", learner, out="whole", steps=steps, **options)
    assert all(rating.opponents["bot"] > 0 for rating in done.snapshots[1:])
    for length in (steps // 4, steps):
        arena.train("tic_tac_toe", learner, out="parts", steps=length, **options)
    assert contents("whole") == contents("parts")


def test_a_member_that_resigns_loses():
    class Resigning(Agent):
        def player(self, game):
            return Quitter(game, 1)

    class Quitter(Player):
        def act(self, views):
            if len(views.slots):
                raise ResignationError
            return Decisions(views.slots)

    game, slot = load_game("tic_tac_toe"), np.zeros(1, np.int64)
    batch, sparring = Batch(game, 1), Sparring(game, 1)
    sparring.meet([Opponent(Member("engine", Resigning()), 1.0)])
    batch.reset(slot, slot)
    sparring.seat(batch, slot)
    assert sparring.step(batch, slot, sparring.actions(batch, slot, slot, slot)).all()
    assert batch.log.returns[0].tolist() == [-1, 1] and batch.ended().tolist() == [0]


def test_a_members_processes_hold_one_seat_each_in_training_games():
    game = load_game("hearts")
    bot = find_entrant(f"{BOTS}:Witness", find_game("hearts"), game).agent
    learner = find_learner(PPO, find_game("hearts"), game).resolved(game, "cpu").settings
    with contextlib.ExitStack() as stack:
        learner = learner.learner(game, 0, "cpu")
        stack.callback(learner.train, 0)
        learner.train(200, [Opponent(Member("bot", bot), 1.0)])
    journal = [json.loads(line) for line in Path("journal.jsonl").read_text().splitlines()]
    games = np.reshape([process for process, *_ in journal], (-1, 3))
    assert len(games) > 2 and all(len(set(processes)) == 3 for processes in games)


@pytest.mark.parametrize("role", ["anchors", "members"])
def test_the_seed_is_secret_where_a_bot_could_foresee_deals(role):
    options = QUICK | {role: [f"{BOTS}:Witness"], "steps": 2, "every": 2}
    for out in ("a", "b"):
        arena.train("kuhn_poker", "cfr", out=out, **options)
    seeds = [checkpoints.read_settings(Path(out)).seed for out in "ab"]
    assert seeds[0] != seeds[1] and min(seeds) > 2**32
    assert arena.train("kuhn_poker", "cfr", out="a", **options | {"steps": 3}).steps == 3
    assert checkpoints.read_settings(Path("a")).seed == seeds[0]
    assert str(seeds[0]) not in arena.report("a").read_text()


def test_chips_decide_in_poker():
    """Always raising wins more hands than an equilibrium does, and loses chips."""
    Path("bot.py").write_text("class Bot:\n  def act(self, v):\n    return v.legal_actions[-1]\n")
    options = {"anchors": ["bot.py:Bot,name=raiser"], "rating_games": 3000, "seed": 1}
    done = arena.train("leduc_poker", "cfr", out="run", steps=100, every=100, **options)
    last = done.snapshots[-1]
    assert last.high < done.anchors["raiser"] and last.return_low > done.snapshots[0].return_high
    source, run = find_game("leduc_poker"), checkpoints.read_settings(Path("run"))
    ladder = Ladder(Path("run/results.db"), source, source.build(), run, "raiser")
    scores, payoffs, _ = ladder.tables(["cfr@1", "raiser"])
    assert scores[0, 1] > 0.5 and payoffs[0, 1] > 0
    assert f"return {last.mean_return:+.4g}" in training.line(done)
    assert published()["measure"] == "mean_return" and published()["best"] == {"cfr": "latest"}
    page = arena.report("run").read_text()
    assert "Return over time" in page and "Elo over time" not in page


def test_an_older_snapshot_is_best_only_if_significantly_better():
    def best(*merits):
        snapshots = [pool.Snapshot(n, "a", "main", n, 0, None, [], {}, {}) for n in range(3)]
        by_name = {s.name: Merit(v - e, v, v + e) for s, (v, e) in zip(snapshots, merits)}  # noqa: B905
        return pool.bests(snapshots, by_name)["a"].number

    assert best((0, 3), (14, 3), (10, 3)) == 2
    assert best((0, 3), (15, 3), (10, 3)) == 1
    assert best((-13, 0), (-15, 0), (-15, 0)) == 0


def test_a_mixture_needs_a_snapshot_that_is_shown_to_be_beaten():
    cycle = np.array([[0, -0.2, 0.2], [0.2, 0, -0.2], [-0.2, 0.2, 0]])
    for games, is_safer in ((1000, True), (20, False)):
        tables = Tables(0.5 + cycle / 2, cycle, np.full((3, 3), games))
        assert mixing.is_safer(np.full(3, 1 / 3), 2, tables) == is_safer
    ladder = np.array([[0, -0.2, -0.2], [0.2, 0, -0.2], [0.2, 0.2, 0]])
    tables = Tables(0.5 + ladder / 2, ladder, np.full((3, 3), 1000))
    assert not mixing.is_safer(np.full(3, 1 / 3), 2, tables)


@pytest.mark.parametrize("league", ["psro", "pfsp"])
def test_in_poker_for_two_the_default_is_the_least_exploitable(league):
    options = {"anchors": ["random"], "rating_games": 2000, "steps": 8000, "every": 1000}
    arena.train("kuhn_poker", "q_learning", out="run", league=league, **options)
    default, latest = (
        arena.exploitability("kuhn_poker", agent).exploitability
        for agent in ("run", "run:snapshot=latest")
    )
    assert default < latest and "+" in published()["best"]["q_learning"]


def test_among_more_sides_the_default_is_no_mixture():
    options = {"steps": 4000, "every": 800, "league": "pfsp", "anchors": ["random"]}
    done = arena.train("hearts", PPO, out="run", rating_games=40, **options)
    merits = [rating.merit(scored=True) for rating in done.snapshots]
    best = published()["best"]["ppo"]
    assert not any(merit.exceeds(merits[-1 if best == "latest" else best]) for merit in merits)
