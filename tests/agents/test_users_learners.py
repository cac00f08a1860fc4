from pathlib import Path

import pytest

import arena
from harness import ROOT, contents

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
