import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
from toy_learners import PAYOFFS, Responder, mixture

import arena
from arena.agents import registry
from arena.agents.agent import Views
from arena.agents.checkpoints import snapshot_numbers
from arena.games.batch import Batch
from arena.leagues.training import charter, matchmaking
from arena.leagues.training.ladder import Ladder
from arena.leagues.training.matchmaking import STRATEGIES, Field
from harness import COMMAND, GAMES, ROOT, contents, load_game, run, stored, trained_agent

RPS = "openspiel/matrix_rps"
RACE = f"{GAMES}:SeenRace"


@pytest.fixture(autouse=True)
def stand_ins(monkeypatch):
    monkeypatch.setitem(registry.LEARNERS, "responder", Responder)
    monkeypatch.setattr(charter, "default_anchors", lambda game, pace: ["random"])


def choices(folder):
    """What each kept snapshot plays."""
    agents = (trained_agent(folder, snapshot=n) for n in snapshot_numbers(Path(folder)))
    return [int(mixture(agent, load_game(RPS)).argmax()) for agent in agents]


def opposition(league, **options):
    """At each step, what a best response gains against the learner's opponents."""
    seen = {}

    def note(training):
        seen[training.steps] = training.figures["opposition_exploitability"]

    arena.train(RPS, "responder", out="run", steps=12, league=league, progress=note, **options)
    return [seen[step] for step in range(1, 13)]


def test_self_play_cycles():
    assert opposition("self") == [1] * 12
    assert choices("run") == [0, 1, 2] * 4 + [0]


@pytest.mark.parametrize("pool", [32, 5])
def test_psro_converges_to_the_equilibrium(pool):
    assert opposition("psro", pool=pool) == pytest.approx([1, 1] + [0] * 10, abs=1e-9)


@pytest.mark.parametrize("league", ["self", "pfsp"])
def test_a_league_of_identical_agents_stays_flat(league):
    ratings = arena.train(
        RPS, "responder:rate=0,rating_games=1600", out="run", steps=30, league=league
    ).snapshots
    assert np.mean([rating.low <= 0 <= rating.high for rating in ratings]) >= 0.85
    elo = [rating.elo for rating in ratings]
    assert abs(np.mean(elo[-10:]) - np.mean(elo[:10])) < 20
    assert json.loads(Path("run/ratings.json").read_text())["best"] == {"responder": "latest"}
    bouts = {(game.seed, *game.players) for game in stored("run")}
    assert len(bouts) == len(stored("run")) and len({seed for seed, *_ in bouts}) > 300


@pytest.mark.parametrize(("league", "share"), [("self", 1), ("history", 0.8), ("pfsp", 0)])
def test_the_share_of_self_play(league, share):
    trained = arena.train(RPS, "responder", out="run", steps=9, league=league)
    assert trained.figures["own_share"] == pytest.approx(share)


def test_a_fixed_member_is_trained_against():
    arena.train(RPS, "responder", out="rock", steps=3)
    trained = arena.train(RPS, "responder", out="run", steps=1, members=["rock:snapshot=1"])
    assert "rock:snapshot=1" in trained.anchors and choices("run") == [0, 2]


def test_alphastar_has_three_roles_and_resets_its_exploiters():
    trained = arena.train(RPS, "responder:rating_games=16", out="run", steps=20, league="alphastar")
    starts = {}
    for rating in trained.snapshots:
        starts[rating.learner] = starts.get(rating.learner, 0) + (rating.parent is None)
    assert list(starts) == ["responder", "responder/main-exploiter", "responder/league-exploiter"]
    assert starts["responder"] == 1 and starts["responder/main-exploiter"] > 2
    assert trained.figures["responder/own_share"] == pytest.approx(0.35)
    assert next(iter(json.loads(Path("run/ratings.json").read_text())["best"])) == "responder"


def field(roles, scores):
    table = np.tile(np.array(scores, float), (len(scores), 1))
    return Field(np.array(roles), np.arange(len(roles)) > 0, table, table - table.T)


def test_opponents_by_role():
    roles = ["main", "main", "main-exploiter", "league-exploiter"]
    shares = STRATEGIES["alphastar"].shares
    hard = STRATEGIES["pfsp"].shares(field(roles, [0.91, 0.51, 0.01, 0.51]), 1, "main")
    assert hard == pytest.approx(np.array([1, 25, 100, 25]) / 151)
    assert shares(field(roles, [0.9, 0.4, 0.5, 0.5]), 2, roles[2]).tolist() == [0, 1, 0, 0]
    outclassed = shares(field(roles, [0.5, 0.0, 0.5, 0.5]), 2, roles[2])
    assert outclassed[0] > 0.9 and not outclassed[2:].any()
    for score, age, resets in ((0.6, 1, False), (0.8, 1, True), (0.6, 8, True)):
        now = field(roles, [0, score, 0.5, 0])
        assert matchmaking.starts_again(now, 2, roles[2], age, 0.9) == resets
        assert not matchmaking.starts_again(now, 1, "main", age, 0)


def test_the_nash_mixture_of_a_textbook_game():
    biased = PAYOFFS * np.array([[0, 25, 50], [25, 0, 5], [50, 5, 0]])
    assert matchmaking.nash(biased) == pytest.approx([1 / 16, 10 / 16, 5 / 16])


def test_thinned_shares_are_unbiased():
    shares = np.array([0.02, 0.1, 0, 0.03, 0.01, 0.04])
    draws = [matchmaking.thinned(shares, 2, draw) for draw in (np.arange(1000) + 0.5) / 1000]
    assert max(map(np.count_nonzero, draws)) == 2
    assert np.mean(draws, axis=0) == pytest.approx(shares, abs=1e-3)


def test_the_pool_is_bounded_and_snapshots_never_change():
    files = {}

    def note(_):
        assert len(snapshot_numbers(Path("run"))) <= 7
        for path in Path("run/snapshots").glob("*.safetensors"):
            assert files.setdefault(path.name, path.read_bytes()) == path.read_bytes()

    learner = "responder:rating_games=8"
    trained = arena.train(RPS, learner, out="run", steps=300, pool=6, progress=note)
    kept = [rating for rating in trained.snapshots if rating.kept]
    assert [rating.snapshot for rating in kept] == snapshot_numbers(Path("run"))
    assert len(kept) == 6 + 1 and kept[-1].steps == 300  # The closing one is besides the pool.
    assert len(trained.snapshots) < 100 and np.diff([rating.steps for rating in kept]).max() < 150
    assert kept[0].steps == 0
    gone = next(rating.snapshot for rating in trained.snapshots if not rating.kept)
    with pytest.raises(arena.InputError, match=f"keeps no snapshot {gone}; choose from best"):
        arena.analyse(RPS, f"run:snapshot={gone}")


def test_a_clearly_better_snapshot_is_the_best_and_a_tournament_pins_it():
    arena.train(RPS, "responder", out="rock", steps=3)
    arena.train(RPS, "responder", out="run", steps=1, anchors=["rock:snapshot=2"], league="self")
    path = Path("run/ratings.json")
    path.write_text(json.dumps({"best": {"responder": 0}}))
    arena.tournament(RPS, ["run", "run:snapshot=latest"], games=2, out="r.db")
    assert sorted(stored("r.db")[0].moves) == ["Paper", "Rock"]
    path.write_text("{")
    with pytest.raises(arena.InputError, match="damaged; `arena resume run`"):
        arena.analyse(RPS, "run")
    assert arena.resume("r.db").games == 2
    arena.resume("run")
    assert arena.analyse(RPS, "run")


@pytest.mark.parametrize("league", ["psro", "alphastar"])
def test_a_stop_while_rating_loses_and_doubles_nothing(league, monkeypatch):
    options = {"steps": 12, "league": league, "pool": 7, "rating_games": 16}
    arena.train(RPS, "responder", out="whole", **options)
    play, calls = Ladder.play, []

    def fragile(*arguments):
        calls.append(None)
        if len(calls) % 3 != 1:
            play(*arguments)
        if len(calls) % 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Ladder, "play", fragile)
    for _ in range(2 * 13):  # Before and after the games of each snapshot.
        with pytest.raises(KeyboardInterrupt):
            arena.train(RPS, "responder", out="parts", **options)
    arena.train(RPS, "responder", out="parts", **options)
    assert stored("whole") == stored("parts") and choices("whole") == choices("parts")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"league": "pfps"}, "did you mean 'pfsp'"),
        ({"league": "psro"}, "has league self, not psro"),
        ({"members": ["random"]}, "has members none, not random"),
        ({"every": 7}, "has every 1, not 7"),
        ({"device": "tpu"}, "bad value 'tpu'"),
        ({"anchors": "random"}, "bad value 'random'"),
        ({"pool": 1}, "at least 2"),
    ],
)
def test_bad_and_contradicting_settings_are_refused(options, message):
    arena.train(RPS, "responder", out="run", steps=1)
    with pytest.raises(arena.InputError, match=message):
        arena.train(RPS, "responder", out="run", steps=2, **options)


def test_only_the_run_adds_to_its_results():
    arena.train(RPS, "responder", out="run", steps=1)
    with pytest.raises(arena.InputError, match="belong to a training run"):
        arena.tournament(RPS, ["random", "random"], out="run/results.db")
    with pytest.raises(arena.InputError, match="belong to a training run"):
        arena.resume("run/results.db")


def test_settings_come_from_a_file():
    Path("plans").mkdir()
    Path("plans/a.toml").write_text(
        f'game = "{RPS}"\nlearners = ["cfr", "cfr"]\nmembers = ["random"]\nout = "run"\n'
        'steps = 100\nleague = "psro"\nrating_games = 8\nanchors = ["random"]\n'
    )
    answer = json.loads(run("train", "--config", "plans/a.toml", "--steps", 50, "--json").stdout)
    assert (answer["steps"], answer["agent"]) == (50, "plans/run")
    assert [rating["learner"] for rating in answer["snapshots"]] == ["cfr", "cfr#2"] * 2


def test_a_terminal_shows_the_curve_losses_speed_and_time_left():
    ours, theirs = pty.openpty()
    learner = "alphazero:games=8,sims=4,batch=32,name=[bold]"
    arguments = "train", RACE, learner, "--minutes", "0.05", "--out", "run", "--anchor", "random"
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "NO_COLOR": "1"}
    with subprocess.Popen([*COMMAND, *arguments], stderr=theirs, stdout=-1, env=environment) as run:
        os.close(theirs)
        screen = b""
        with pytest.raises(OSError, match="Input/output"):  # How a terminal ends.
            while chunk := os.read(ours, 65536):
                screen += chunk
        assert b"arena tournament" in run.stdout.read()
    for text in ("Elo", "±", "policy loss", "simulations", "/s", "left", "random +0"):
        assert text in screen.decode()


def test_a_mixture_plays_one_snapshot_a_game_and_has_its_exact_exploitability():
    """OpenSpiel aggregates the same two policies into one."""
    import pyspiel
    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability, policy_aggregator

    spec, peer = "openspiel/kuhn_poker", pyspiel.load_game("kuhn_poker")
    options = {"steps": 40, "every": 20, "league": "psro", "anchors": ["random"], "rating_games": 8}
    arena.train(spec, "cfr", out="run", **options)
    game, members = load_game(spec), [policy.TabularPolicy(peer) for _ in range(2)]
    for number, member in zip((0, 2), members, strict=True):
        player, batch = trained_agent("run", snapshot=number).player(game), Batch(game, 1)
        for row, state in enumerate(member.states):
            position = arena.Position(game)
            for action in state.history():
                position.play(action)
            batch.load(0, position)
            stated = player.policies(Views(batch, np.arange(1)))[0]
            member.action_probability_array[row] = stated[:2]
    joined = policy_aggregator.PolicyAggregator(peer).aggregate(
        [0, 1], [members] * 2, [[0.25, 0.75]] * 2
    )
    found = arena.exploitability(spec, "run:snapshot=0*1+2*3")
    assert found.exploitability == pytest.approx(exploitability.exploitability(peer, joined))

    def mean_return(snapshot):
        entrants = [f"run:snapshot={snapshot},name=it", "random"]
        table = arena.tournament(spec, entrants, games=6000, workers=1).standings
        return next(row.mean_return for row in table if row.name == "it")

    assert mean_return("0+2") == pytest.approx(mean_return(2) / 2, abs=0.04)
    with pytest.raises(arena.InputError, match="a mixture is written as"):
        arena.analyse(spec, "run:snapshot=0+best")


def test_a_users_learner_learns_and_resumes():
    spec, quick = f"{ROOT}/examples/my_learner.py:Tally", {"anchors": ["random"], "every": 1500}
    done = arena.train("tic_tac_toe", spec, out="whole", steps=3000, **quick)
    assert done.snapshots[-1].low > 50
    for steps in (700, 3000):
        arena.train("tic_tac_toe", spec, out="parts", steps=steps, **quick)
    assert contents("whole") == contents("parts") and arena.resume("parts").steps == 3000
    with pytest.raises(arena.InputError, match="must define refusal, resolved, learner"):
        arena.train("tic_tac_toe", f"{ROOT}/examples/my_bot.py:Careful", out="other")


def test_a_length_that_is_left_out_is_the_stored_one():
    arena.train("tic_tac_toe", "sarsa", out="run", steps=300, anchors=["random"])
    assert arena.train("tic_tac_toe", "sarsa", out="run").steps == 300
    assert arena.ratings("run").standings[-1].elo <= 0 == arena.resume("run").anchors["random"]
