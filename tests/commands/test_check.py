from pathlib import Path

import pytest

import arena
from harness import BOTS, GAMES, ROOT, run, stored

NIM = (ROOT / "examples/my_game.py").read_text()
PLAIN = NIM.replace("@arena.compiled", "")
FLIP = "state.turn = 1 - state.turn"


def test_the_example_plays_alike_with_and_without_its_decorator():
    for name, source in (("fast", NIM), ("slow", PLAIN)):
        Path(f"{name}.py").write_text(source)
        agents = ["random", "mcts:sims=50", "alphabeta:depth=2"]
        arena.tournament(f"{name}.py:Nim", agents, games=10, out=f"{name}.db")
    assert stored("fast.db") == stored("slow.db")


@pytest.mark.parametrize("name", ["Race,seats=3", "Gamble", "Harvest", "Pennies", "Uncopyable"])
def test_sound_games_pass(name):
    report = arena.check(f"{GAMES}:{name}")
    assert report.ok and not report.warnings and "keep the contract" in report.passed[0]


@pytest.mark.parametrize(
    ("source", "old", "new", "problem"),
    [
        (PLAIN, "else arena.OVER", "else 0", "no action is legal"),
        (PLAIN, "else arena.OVER", "else None", "must give a seat, CHANCE or OVER, not None"),
        (PLAIN, "else 1\n", "else 5\n", "return 5, outside the return_range"),
        (PLAIN, FLIP, "return state", "change the state in place"),
        (PLAIN, FLIP, "state.turn = __import__('random').getrandbits(1)", "use CHANCE"),
        (
            PLAIN,
            FLIP,
            "self.observation_shape += (1,) * (self.observation_shape == (4,))",
            "changed `self`",
        ),
        (PLAIN, FLIP, "state.turn = arena.CHANCE", "declare `chance = True`"),
        (
            PLAIN,
            FLIP,
            "state.stones[9] = 0",
            "IndexError: list assignment index out of range (g.py, line 29)",
        ),
        (NIM, FLIP, "print({1: 'a', 'b': open})", "g.py, line 29: `open` is not compiled"),
        (PLAIN, "            return 0\n", "            return\n", "`returns` gave None"),
        (PLAIN, "returns(self, state, seat)", "returns(self, state)", "take (self, state, seat)"),
        (PLAIN, "out[heap] = state.stones[heap]", "return state.stones", "write into `out`"),
        (PLAIN, "def apply", "def aply", "must define apply"),
        (PLAIN, "self.actions =", "self.moves =", "actions must be a whole number"),
        (PLAIN, "Nim(arena.Game)", "Nim", "subclass of arena.Game"),
        (NIM, FLIP, "state.extra = 1", "line 29: the state has no field `extra`"),
        (
            NIM,
            FLIP,
            "state.turn = int((1 << 62) * (4 + state.turn) > 0)",
            "plays differently when it is compiled:\ng.py, line 29",
        ),
        (NIM, "turn=0", "turn=0, names={'a'}", "g.py, line 19: `state.names` is a set"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_faulty_game_is_explained(source, old, new, problem):
    assert old in source
    Path("g.py").write_text(source.replace(old, new))
    assert problem in arena.check("g.py:Nim").problems[0]


def test_an_error_on_first_use_is_the_games():
    Path("g.py").write_text(NIM.replace(FLIP, "state.stones[action + 4] = 0"))
    with pytest.raises(arena.InputError, match="Nim failed: IndexError"):
        arena.tournament("g.py:Nim", ["random"] * 2)


def test_any_command_names_a_forgotten_return():
    Path("g.py").write_text(PLAIN.replace("return -1 if", "-1 if"))
    with pytest.raises(arena.InputError, match="`returns` gave None"):
        arena.tournament("g.py:Nim", ["random"] * 2)


def test_an_observation_that_is_never_written_is_warned_of():
    Path("g.py").write_text(PLAIN.replace("out[heap] = state.stones[heap]", "out = state.stones"))
    assert "all zeros" in arena.check("g.py:Nim").warnings[0]


def test_bots_are_checked():
    assert not arena.check("tic_tac_toe", f"{BOTS}:SharedDice").warnings
    assert "will not repeat" in arena.check("connect_four", f"{BOTS}:Unseeded").warnings[0]
    result = run("check", "tic_tac_toe", f"{BOTS}:Faulty,fault=crash")
    assert result.returncode == 1 and "ZeroDivisionError" in result.stdout


def test_files_as_people_write_them():
    """A dataclass game, a folder of helpers without __init__.py, and names only for checkers."""
    Path("lib").mkdir()
    Path("lib/pick.py").write_text("def last(moves):\n    return moves[-1]\n")
    Path("bot.py").write_text(
        "from __future__ import annotations\n"
        "from lib.pick import last\n"
        "class Bot:\n"
        "    def __init__(self, depth: Missing = 1):\n"
        "        assert depth == 2\n"
        "    def act(self, view):\n"
        "        return last(view.legal_actions)\n",
        "utf-8-sig",
        newline="\r\n",
    )
    source = NIM.replace("class Nim(", "@__import__('dataclasses').dataclass\nclass Nim(")
    options = "heaps: int = 4\n\n    def __post_init__(self):\n        heaps = self.heaps"
    Path("g.py").write_text(source.replace("def __init__(self, heaps=4):", options))
    specs = "g.py:Nim,heaps=2", ["bot.py:Bot,depth=2", "random"]
    results = arena.tournament(*specs, games=4, out="r.db")
    assert not any(row.forfeits for row in results.standings)
    Path("lib/pick.py").write_text("def last(moves):\n    return moves[0]\n")
    with pytest.raises(arena.InputError, match="has been edited"):
        arena.tournament(*specs, games=8, out="r.db")


def test_a_false_symmetry_is_found():
    (problem,) = arena.check(f"{GAMES}:Lopsided").problems
    assert "symmetry" in problem
