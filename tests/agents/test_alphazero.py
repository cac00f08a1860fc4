import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import arena
from arena.agents.checkpoints import CHECKPOINT, snapshot_numbers
from harness import BOTS, GAMES, after, contents, launch, load_game, run, stored, wait_for

SMALL = "alphazero:games=16,lanes=2,sims=8,batch=64,width=16,replay_memory=1"
QUICK = {"anchors": ["random"], "rating_games": 8}
RACE = f"{GAMES}:SeenRace"


def lost_lines(agent):
    """The lines of tic-tac-toe on which the agent loses, when the other seat tries every move."""
    game, lost = load_game("tic_tac_toe"), []
    for seat in (0, 1):
        lines = [""]
        while lines:
            positions = {line: after(game, line) for line in lines}
            lost += [line for line, p in positions.items() if p.returns[seat] < 0]
            going = {line: p for line, p in positions.items() if not p.is_over}
            if next(iter(going.values()), None) and next(iter(going.values())).seat == seat:
                found = arena.analyse("tic_tac_toe", agent, positions=[k or "start" for k in going])
                lines = [f"{line} {one.move}" for line, one in zip(going, found, strict=True)]
            else:
                lines = [f"{k} {p.move_text(a)}" for k, p in going.items() for a in p.legal_actions]
    return lost


def test_it_learns_never_to_lose_tic_tac_toe_without_searching():
    arena.train("tic_tac_toe", "alphazero:games=128,batch=256", out="run", steps=30, **QUICK)
    assert lost_lines("run:snapshot=0,sims=0")
    assert not lost_lines("run:snapshot=latest,sims=0") and not lost_lines("run")


@pytest.mark.parametrize("options", ["root=gumbel", "root=puct,sims=16"])
def test_it_learns_an_interpreted_game(options):
    """Whoever moves from a total that is a multiple of three short of the goal loses."""
    game = f"{RACE}:goal=13"
    arena.train(game, f"alphazero:games=32,{options}", out="run", steps=40, **QUICK)
    lines = [" ".join("0" * total) or "start" for total in range(12)]  # From 12, both win.
    for total, found in enumerate(arena.analyse(game, "run:sims=0", positions=lines)):
        if wanted := (13 - total) % 3:
            assert (int(found.move) + 1, found.value > 0.3) == (wanted, True)
        else:
            assert found.value < -0.3


@pytest.mark.parametrize(("sure", "move", "value"), [(1.5, "0", 1.5), (0.25, "1", 0.75)])
def test_it_learns_the_expected_return_under_chance(sure, move, value):
    game = f"{GAMES}:SeenGamble:sure={sure}"
    trained = arena.train(game, "alphazero:games=32", out="run", steps=20, rating_games=200)
    (found,) = arena.analyse(game, "run:sims=0")
    assert (found.move, found.value) == (move, pytest.approx(value, abs=0.15))
    assert trained.solo and trained.snapshots[-1].mean_return == pytest.approx(value, abs=0.3)


def test_a_convolutional_net_learns():
    learner = "alphazero:net=conv,width=8,blocks=1,games=64,lanes=2"
    arena.train("tic_tac_toe", learner, out="run", steps=15, **QUICK)
    entrants = ["run:sims=0", "run:sims=0,snapshot=0"]
    match = arena.tournament("tic_tac_toe", entrants, games=200, workers=1).match
    assert match.elo - match.error > 50


@pytest.mark.parametrize(
    ("game", "league"), [("tic_tac_toe", "pfsp"), ("openspiel/pig:winscore=10", "self")]
)
def test_n_steps_a_stop_and_m_more_equal_n_plus_m(game, league):
    options = {"league": league, "every": 2, "seed": 3, "pool": 2, **QUICK}
    arena.train(game, SMALL, out="whole", steps=7, **options)
    arena.train(game, SMALL, out="parts", steps=3, **options)
    for steps in (4, 7):
        arena.train(game, SMALL, out="parts", steps=steps)
    assert contents("whole") == contents("parts")


def test_kills_and_ctrl_c_change_nothing():
    command = "train", "tic_tac_toe", SMALL, "--steps", 60, "--every", 6, "--out", "broken"
    command += "--anchor", "random", "--rating-games", 8
    for snapshots, how in ((2, signal.SIGKILL), (5, signal.SIGINT), (8, signal.SIGKILL)):
        process = launch(*command)
        wait_for(lambda least=snapshots: len(snapshot_numbers(Path("broken"))) >= least)
        process.send_signal(how)
        assert ("arena resume broken" in process.communicate()[1]) == (how == signal.SIGINT)
    assert json.loads(run("resume", "broken", "--json").stdout)["steps"] == 60
    arena.train("tic_tac_toe", SMALL, out="whole", steps=60, every=6, **QUICK)
    assert contents("whole") == contents("broken")


def test_a_tournament_does_not_depend_on_its_batches():
    arena.train("tic_tac_toe", SMALL, out="run", steps=3, **QUICK)
    for out, extra in (("wide.db", ""), ("narrow.db", ",memory=1")):
        entrants = [f"run:sims=200{extra},name=net", "run:sims=0,name=bare", "random"]
        arena.tournament("tic_tac_toe", entrants, games=40, out=out, workers=1 + bool(extra))
    assert stored("wide.db") == stored("narrow.db")
    (timed,) = arena.analyse("tic_tac_toe", "run:seconds=0.05")
    assert timed.simulations > 1


def test_it_trains_against_bots_and_beside_another_kind_of_learner():
    members = [f"{BOTS}:First", f"{BOTS}:First,name=twin"]
    learners = ["alphazero:games=4,sims=4,batch=16,name=az", "cfr"]
    trained = arena.train(RACE, learners, out="run", steps=4, every=2, members=members, **QUICK)
    assert [r.learner for r in trained.snapshots] == ["az", "cfr"] * 3
    assert trained.figures["az/positions"] > 0 and "cfr/exploitability" in trained.figures
    table = {row.name: row for row in arena.ratings("run").standings}
    assert table["twin"].games > table["twin"].forfeits == 0
    assert arena.analyse(RACE, "run:learner=az,sims=5")[0].simulations == 5
    assert arena.analyse(RACE, "run:learner=cfr")[0].simulations is None


def test_events_hold_losses_and_ratings():
    trained = arena.train(RACE, SMALL, out="run", steps=4, every=2, **QUICK)
    events = EventAccumulator("run/events").Reload()
    assert [event.step for event in events.Tensors("alphazero/elo")] == [0, 2, 4]
    last = events.Tensors("policy_loss")[-1].tensor_proto
    loss = np.frombuffer(last.tensor_content, np.float32)
    assert [*loss, *last.float_val] == [pytest.approx(trained.figures["policy_loss"])]


def test_a_diverged_loss_leaves_the_last_good_checkpoint():
    with pytest.raises(arena.InputError, match=r"diverged at step \d.*last good checkpoint"):
        arena.train(RACE, f"{SMALL},rate=1000", out="run", steps=50, every=1, **QUICK)
    assert all(
        np.isfinite(a).all() for n, a in load_file(f"run/{CHECKPOINT}").items() if "net" in n
    )
    assert np.isfinite(arena.analyse(RACE, "run:snapshot=latest,sims=0")[0].value)


def test_damaged_and_foreign_files_are_named_and_left_alone():
    arena.train(RACE, SMALL, out="run", steps=2, every=2, **QUICK)
    arena.train(f"{RACE}:goal=5", SMALL, out="other", steps=1, **QUICK)
    checkpoint = Path("run", CHECKPOINT)
    good = checkpoint.read_bytes()
    for bad, message in {
        good[: len(good) // 2]: "is missing or damaged",
        b"": "is missing or damaged",
        Path(
            "other", CHECKPOINT
        ).read_bytes(): "has game SeenRace:goal=5, but its run has SeenRace",
    }.items():
        checkpoint.write_bytes(bad)
        for use in (lambda: arena.resume("run"), lambda: arena.analyse(RACE, "run")):
            with pytest.raises(arena.InputError, match=message):
                use()
        assert checkpoint.read_bytes() == bad and arena.analyse(RACE, "run:snapshot=1")
    checkpoint.unlink()
    with pytest.raises(arena.InputError, match="missing or older than the snapshots"):
        arena.resume("run")
    checkpoint.write_bytes(good)
    shutil.move("run", "moved")
    assert arena.train(RACE, SMALL, out="moved", steps=4).steps == 4


def test_without_torch_the_message_says_what_to_install():
    arena.train(RACE, SMALL, out="run", steps=1, **QUICK)
    script = "import sys; sys.modules['torch'] = None; from arena.cli.main import main; main()"
    for arguments in (["train", RACE, "alphazero", "--out", "new"], ["analyse", RACE, "run"]):
        result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True)
        assert (
            result.returncode == 2
            and b"needs torch" in result.stderr
            and b"[train]" in result.stderr
        )
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("game", "learner", "message"),
    [
        ("kuhn_poker", "alphazero", "has hidden information; try cfr, dqn, ppo"),
        (f"{GAMES}:Race", "alphazero", "does not define `observe`"),
        (RACE, "alphazero:net=conv", "net=conv cannot read"),
        (RACE, "alphazero:simz=3", "did you mean 'sims'"),
        (RACE, "alphazero:games=60000,sims=100000", "past the limit"),
    ],
)
def test_what_cannot_be_learnt_is_refused(game, learner, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(game, learner, out="run")
    assert not Path("run").exists()


def test_a_slow_net_is_still_given_many_games_at_once():
    arena.train(RACE, SMALL, out="run", steps=1, **QUICK)
    stored_at = []
    options = {"games": 32, "workers": 1, "progress": lambda now: stored_at.append(now.done)}
    arena.tournament(RACE, ["run", "random"], **options)
    assert stored_at[:2] == [0, 16]
