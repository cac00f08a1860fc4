import re
from pathlib import Path

import pytest

import arena
from arena.cli.app import app
from arena.games.errors import RunError
from arena.games.servants import Processes, call
from arena.games.tracebacks import trace
from harness import ROOT, invoke, run

NIM = (ROOT / "examples/my_game.py").read_text().replace("@arena.compiled", "")
TALLY = (ROOT / "examples/my_learner.py").read_text()
FLIP, STEP = "state.turn = 1 - state.turn", "self.steps += steps"
SLIP = "slips.look_up('gone')"
BOT = """
from lib import slips
class Bot:
    def act(self, view):
        return slips.look_up(len(view.history))
class Planner:
    def act(self, view):
        view.sample().play(view.legal_actions[0])
"""
HELPERS_LINE = 'lib/slips.py", line 2, in look_up\n    return {}[key]\nKeyError: '


@pytest.fixture(autouse=True)
def helper(in_scratch_folder):
    Path("lib").mkdir()
    Path("lib/slips.py").write_text("def look_up(key):\n    return {}[key]\n")


def write(name, source, old="", new=""):
    assert old in source
    Path(name).write_text(source.replace(old, new) + "\nfrom lib import slips\n")


def files_in(text):
    return {Path(name).name for name in re.findall(r'File "(.*?)"', text)}


@pytest.mark.parametrize("command", ["check g.py:Nim", "analyse g.py:Nim random --moves 1-1"])
def test_a_message_keeps_its_lines_and_loses_its_control_characters(command):
    write("g.py", NIM, FLIP, r"raise arena.InputError('two faults\nfirst\x1b[2J\nsecond\r')")
    done = invoke(*command.split())
    assert "two faults\nfirst [2J\nsecond " in done.stdout + done.stderr
    assert "\x1b" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "check g.py:Nim",
        "tournament g.py:Nim random random --workers 1",
        "analyse g.py:Nim mcts",
        "play g.py:Nim random random",
        "train g.py:Nim q_learning --out run",
        "train g.py:Nim g.py:Tally --out run",
    ],
)
def test_a_games_fault_is_the_games_wherever_it_runs(command):
    write("g.py", NIM + TALLY, FLIP, SLIP)
    done = invoke(*command.split())
    said = done.stdout + done.stderr
    assert done.returncode == (1 if "check" in command else 2)
    assert "the game Nim failed: KeyError: 'gone' (lib/slips.py, line 2)" in said
    assert HELPERS_LINE in said and files_in(said) == {"g.py", "slips.py"}


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        (STEP, SLIP, "the learner failed: KeyError: 'gone' (lib/slips.py, line 2)"),
        ("return self\n", f"{SLIP}\n", "the learner failed: KeyError"),
        ("def refusal(self, game):", f"def refusal(self, game):\n        {SLIP}", "learner failed"),
        (STEP, "arena.Position(self.game).play(99)", "the learner failed: IllegalMoveError"),
        (STEP, "raise SystemExit(0)", "the learner failed: SystemExit: 0 (g.py, line"),
        ("return Tallier(", "Tallier(", "`learner` must return"),
    ],
)
def test_a_learners_fault_is_the_learners_though_its_game_shares_the_file(old, new, problem):
    write("g.py", NIM + TALLY, old, new)
    done = invoke("train", "g.py:Nim", "g.py:Tally", "--out", "run")
    assert done.returncode == 2 and problem in done.stderr
    assert files_in(done.stderr) <= {"g.py", "slips.py"} and done.stderr.count("Traceback") <= 1


@pytest.mark.parametrize(
    "command",
    [
        "tournament tic_tac_toe b.py:Bot random --games 4 --workers 2",
        "check tic_tac_toe b.py:Bot",
        "analyse tic_tac_toe b.py:Bot",
        "play tic_tac_toe b.py:Bot random",
    ],
)
def test_a_bots_traceback_is_shown_once(command, caplog):
    Path("b.py").write_text(BOT)
    done = invoke(*command.split())
    said = done.stdout + done.stderr + "".join(caplog.messages)
    assert re.search(r"crash: KeyError: \d \(lib/slips.py, line 2\)", said)
    assert said.count(HELPERS_LINE) == 1 and files_in(said) == {"b.py", "slips.py"}


def test_rules_that_fail_in_a_bots_process_are_named():
    write("g.py", NIM, FLIP, SLIP)
    Path("b.py").write_text(BOT)
    with pytest.raises(arena.InputError, match="the game failed on its copy: KeyError"):
        arena.analyse("g.py:Nim", "b.py:Planner")


def test_a_neighbour_that_does_not_load_is_traced():
    Path("lib/slips.py").write_text("\n1 / 0\n")
    Path("b.py").write_text(BOT)
    done = invoke("analyse", "tic_tac_toe", "b.py:Bot")
    assert "cannot load the bot in b.py: ZeroDivisionError" in done.stderr
    assert "(lib/slips.py, line 2)" in done.stderr and "    1 / 0\n" in done.stderr


def test_debug_shows_the_frames_of_both_processes():
    write("g.py", NIM, FLIP, SLIP)
    done = run("tournament", "g.py:Nim", "random", "random", "--workers", 1, "--debug")
    assert done.returncode == 2
    assert files_in(done.stderr) > {"g.py", "slips.py", "referee.py", "commands.py"}


def test_every_command_takes_debug():
    for command in app.registered_commands:
        assert "--debug" in invoke(command.callback.__name__, "--help").stdout
    assert "commands.py" in files_in(invoke("--debug", "agents", "nobody").stderr)
    assert not files_in(invoke("agents", "nobody").stderr)


@pytest.mark.parametrize(
    ("fault", "culprit"),
    [("len(None)", "Arena failed: TypeError"), ("np.ones(-1)", "the library numpy failed")],
)
def test_a_fault_outside_users_code_says_whose_it_is(fault, culprit, monkeypatch):
    scope = {"__name__": "arena.api.listing"}
    exec(f"import numpy as np\ndef broken(name): {fault}", scope)
    monkeypatch.setattr(arena, "list_agents", scope["broken"], raising=False)
    done = invoke("agents")
    assert done.returncode == 1 and culprit in done.stderr and "Traceback" not in done.stderr


def test_our_fault_in_a_worker_is_not_the_games():
    servant = Processes().hire(arena.Position, None)
    with pytest.raises(RunError, match="Arena failed: AttributeError") as caught:
        call([servant], "copy")
    servant.dismiss()
    assert "position.py" in files_in(trace(caught.value).whole)
