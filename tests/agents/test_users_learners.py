import json
import shutil
from pathlib import Path

import pytest

import arena
from harness import ROOT, contents, invoke

FIELDS = '''
    hidden: tuple[int, ...] = (64, 64)
    memory: int = 1000
    clip: float | None = 0.2
    style: Style = Style.CALM
    names: list[str] = field(default_factory=lambda: ["a, b", "c"])
    squash: object = np.tanh
    sloppy: int = 0.5
    derived: int = field(default=3, init=False)
    """Imagined'''
HEAD = """import enum
from dataclasses import field
Style = enum.Enum("Style", "CALM BOLD")
import arena
"""


@pytest.fixture(autouse=True)
def learner(in_scratch_folder):
    source = (ROOT / "examples/my_learner.py").read_text().replace("import arena\n", HEAD)
    source = source.replace('\n    """Imagined', FIELDS)
    source = source.replace("usual=4000, snapshot=1000, rating_games=100", "usual=5")
    Path("l.py").write_text(source.replace('"choices": len(self.counts)', "**vars(self.settings)"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", {"hidden": (64, 64), "names": ["a, b", "c"], "clip": 0.2, "sloppy": 0.5}),
        (",hidden=(8,4,2),memory=100000000", {"hidden": (8, 4, 2), "memory": 10**8}),
        (",hidden=8 4,clip=none", {"hidden": (8, 4), "clip": None}),
        (",hidden=8,style=BOLD", {"hidden": (8,)}),
    ],
)
def test_its_options_are_its_own_and_last_through_a_resumption(options, expected):
    spec = f"l.py:Tally{options}"
    whole = arena.train("tic_tac_toe", spec, steps=20, out="whole").figures
    arena.train("tic_tac_toe", spec, steps=10, out="parts")
    assert arena.train("tic_tac_toe", spec, steps=20, out="parts").figures == whole
    assert arena.resume("parts").figures == whole and expected.items() <= whole.items()
    assert whole["style"].name == ("BOLD" if "BOLD" in options else "CALM")
    assert contents("parts", rated=False) == contents("whole", rated=False)


@pytest.mark.parametrize("option", ["hidden=wide", "hidden=(1.5,2)", "style=MEEK", "memory=none"])
def test_a_value_of_another_type_is_refused(option):
    with pytest.raises(arena.InputError, match="bad value"):
        arena.train("tic_tac_toe", f"l.py:Tally,{option}", out="run")


def edit(old, new, file="l.py"):
    source = Path(file).read_text()
    assert old in source
    Path(file).write_text(source.replace(old, new))


def override(method, line):
    with Path("l.py").open("a") as file:
        file.write(f"\n    def {method}:\n        {line}\n")


def test_train_needs_no_default_for_its_opponents():
    edit("opponents=()", "opponents")
    assert arena.train("tic_tac_toe", "l.py:Tally", steps=4, out="run").steps == 4


def test_figures_may_be_of_numpy_or_torch_and_text_is_shown_as_it_is():
    pytest.importorskip("torch")
    numbers = '"loss": np.float32(0.5), "seen": np.int64(3), "norm": torch.tensor(0.25)'
    edit("import arena\n", "import arena, torch\n")
    override("progress(self)", f'return {{{numbers}, "phase": "Warm"}}')
    override("report(self)", 'return self.progress() | {"parts": {"a": [np.float32(2)]}}')
    command = "train tic_tac_toe l.py:Tally --steps 4 --every 2 --rating-games 2 --anchor random"
    found = json.loads(invoke(*command.split(), "--out", "run", "--json").stdout)
    expected = {"loss": 0.5, "seen": 3, "norm": 0.25, "phase": "Warm"}
    assert found["snapshots"][-1]["figures"] == expected
    assert (expected | {"parts": {"a": [2.0]}}).items() <= found.items()
    assert "phase: Warm" in invoke("resume", "run").stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("means, 0.0", "means * np.nan, 0.0", "`freeze` gave NaN for"),
        ("return self\n", "pass\n", "`resolved` must return its settings"),
        ("return Tallier(", "Tallier(", "`learner` must return the learner"),
        ("return {**vars", "{**vars", "`(progress|report)` must return a dictionary"),
    ],
)
def test_a_method_that_gives_something_useless_is_named(old, new, message):
    edit(old, new)
    with pytest.raises(arena.InputError, match=f"the learner Tally failed: {message}"):
        arena.train("tic_tac_toe", "l.py:Tally", steps=4, out="run")
    assert not Path("run/checkpoint.safetensors").exists()


def test_options_that_are_left_out_keep_their_stored_values():
    arena.train("tic_tac_toe", "l.py:Tally,memory=7,clip=0.5", steps=2, out="run")
    figures = arena.train("tic_tac_toe", "l.py:Tally,clip=0.5", steps=4, out="run").figures
    assert (figures["memory"], figures["clip"]) == (7, 0.5)
    with pytest.raises(arena.InputError, match="has learners"):
        arena.train("tic_tac_toe", "l.py:Tally,memory=1000", steps=6, out="run")


def test_it_lists_its_options_and_must_be_trained_before_it_plays():
    options = {option.name: option for option in arena.list_agents("l.py:Tally")[0].options}
    assert (options["hidden"].type, options["hidden"].default) == ("tuple[int, ...]", (64, 64))
    with pytest.raises(arena.InputError, match="Tally is a learner: train it first"):
        arena.tournament("tic_tac_toe", ["l.py:Tally", "random"], games=2, out="t.db")


def test_a_position_says_how_to_get_a_game_from_a_spec():
    with pytest.raises(arena.InputError, match=r"arena\.load_game\('hex'\)"):
        arena.Position("hex", 0)


GAME = """import arena
from types import SimpleNamespace
class Take(arena.Game):
    actions, observation_shape = 2, (1,)
    def start(self): return SimpleNamespace(left=5, turn=0)
    def player(self, s): return s.turn if s.left > 0 else arena.OVER
    def allows(self, s, action): return True
    def apply(self, s, action): s.left, s.turn = s.left - 1 - action, 1 - s.turn
    def returns(self, s, seat): return 0 if s.left > 0 else -1 if seat == s.turn else 1
    def observe(self, s, seat, out): out[0] = s.left
"""


def test_a_run_goes_on_in_a_renamed_project_but_not_with_other_files(monkeypatch):
    def train(steps, out="run", learner="l.py:Tally", anchors=("b.py:First",)):
        options = {"every": 2, "rating_games": 2, "anchors": anchors and list(anchors)}
        return arena.train("g.py:Take", learner, steps=steps, out=out, **options)

    home = Path.cwd()
    Path("old").mkdir()
    shutil.copy("l.py", "old")
    monkeypatch.chdir("old")
    Path("g.py").write_text(GAME)
    Path("b.py").write_text("class First:\n    def act(self, view): return 0\n")
    train(2)
    monkeypatch.chdir((home / "old").rename(home / "new"))

    advice = "arena train g.py:Take l.py:Tally --anchor b.py:First --out run$"
    with pytest.raises(arena.InputError, match=f"old/g.py, which is no longer there.*{advice}"):
        arena.resume("run")
    with pytest.raises(arena.InputError, match=f"old/b.py, which is no longer there.*{advice}"):
        train(4, anchors=None)
    edit("return 0", "return 1", "b.py")
    with pytest.raises(arena.InputError, match=r"b\.py:First, or a file that it reads, has been"):
        train(4)
    edit("return 1", "return 0", "b.py")
    train(4), train(4, out="whole")
    assert arena.resume("run").steps == 4
    assert contents("run", rated=False) == contents("whole", rated=False)

    edit("import arena", "import arena  # Another.", home / "l.py")
    with pytest.raises(arena.InputError, match="has learners"):
        train(6, learner="../l.py:Tally")
    edit("left=5", "left=6", "g.py")
    with pytest.raises(arena.InputError, match=r"the game's file .*g\.py.* has been edited"):
        train(6)
