"""A user's game that cannot be compiled, or not faithfully, is refused with its lines."""

import re
import traceback
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.games.batch import Batch
from arena.games.errors import RulesError
from trials import line_of, refusal, trial_game

JARGON = re.compile(r"numba|llvm|nopython|int64|float64|bitwidth|reflected|UniTuple|<", re.I)

MANY = """
    def heuristic(self, s, seat):
        return Counter(s.row)[0] / 10
    def depth(self, n):
        return 1 + self.depth(n - 1) if n else 0
    def observe(self, s, seat, out):
        out[0] = self.depth(2)
        if s.n > 99:
            out[1] = s.row[s.n / 2]
"""


def test_all_problems_come_together_each_with_its_line_and_in_pythons_words():
    body = """
        s.walls.add(a)
        if s.n > 99:
            s.x = a / 2
            s.rwo = 1
            print(f"{a:03}")
            try:
                s.n = s.row[5]
            except IndexError:
                s.x = 0
            self.steps[0][0] = 1
            s.row.rotate(1)
            s.x = random.randrange(3)
            s.x = s.row
            s.x = undefined
        """
    spec = trial_game("", "x=0, row=[0, 1],\n            walls=set()", body)
    Path("trial.py").write_text(Path("trial.py").read_text() + MANY)
    message = refusal(spec)
    expected = {
        "walls=set()": "is a set",
        "s.x = a / 2": "fraction",
        "s.rwo": "did you mean `row`",
        "{a:03}": "formatting",
        "try:": "test with `if`",
        "self.steps[0][0]": "constant",
        "s.row.rotate": "`.rotate`",
        "random.randrange": "arena.CHANCE",
        "s.x = s.row": "holds an integer",
        "undefined": "not defined",
        "Counter(s.row)": "`Counter`",
        "1 + self.depth": "calls itself",
        "s.row[s.n / 2]": "`//`",
    }
    found = dict(re.findall(r"trial.py, line (\d+): (.*)", message))
    assert set(found) == {str(line_of(code)) for code in expected}, message
    for code, advice in expected.items():
        assert advice in found[str(line_of(code))] and not JARGON.search(found[str(line_of(code))])
    assert arena.check(spec).problems == [message]


@pytest.mark.parametrize(
    ("fields", "body", "code", "cause"),
    [
        ("x=1, y=0", "big = s.x * 10**9 * 10**9 * 10\ns.y = big % 7", "big = s.x", "64 bits"),
        ("rows=[[0] * 2] * 2", "s.rows[0][0] += a", "s.rows[0][0]", "one and the same list"),
        ("a=[0], x=0", "row = [a]\ns.a = row\nrow[0] += 1\ns.x = 1", "row[0] += 1", "own copy"),
    ],
)
def test_a_difference_from_plain_python_is_refused_by_any_command(fields, body, code, cause):
    with pytest.raises(RulesError, match=cause) as caught:
        arena.tournament(trial_game("", fields, body), ["random"], games=1)
    assert f"trial.py, line {line_of(code)}:" in str(caught.value)


@pytest.mark.parametrize("is_compiled", [True, False])
@pytest.mark.parametrize(
    ("fields", "body", "code"),
    [
        ("x=0", "s.x = 0\ns.n -= random.random() < 0.3", "random.random()"),
        ("x=np.random.default_rng().integers(99)", "s.n -= s.x % 2 * (a == 0)", "default_rng"),
    ],
)
def test_unseeded_luck_is_refused_with_its_line(fields, body, code, is_compiled):
    spec = trial_game("", fields, body)
    if not is_compiled:
        Path("trial.py").write_text(Path("trial.py").read_text().replace("@arena.compiled", ""))
    assert f"trial.py, line {line_of(code)}:" in (message := refusal(spec))
    assert "arena.CHANCE" in message


REMEMBERING = """
class Counting(Trial):
    compiled, moves = False, 0
    def start(self):
        self.moves = 0
        return super().start()
    def apply(self, s, a):
        self.moves += 1
        s.n = min(self.moves, 12)

class Guessing(Trial):
    compiled, hidden = False, True
    def conceal(self, s, seat):
        s.x = -1
    def determinize(self, s, seat, rng):
        s.x = random.randrange(9)
"""


@pytest.mark.parametrize(
    ("name", "code"), [("Counting", "self.moves += 1"), ("Guessing", "random.randrange")]
)
def test_rules_that_would_mislead_a_search_are_refused(name, code):
    trial_game("", "x=0", "")
    Path("trial.py").write_text(Path("trial.py").read_text() + REMEMBERING)
    assert f"line {line_of(code)}: " in refusal(f"trial.py:{name}")


def test_a_copy_of_the_state_cannot_outlive_its_function():
    top = "def after(game, s):\n    twin = game.copy(s)\n    twin.n += 1\n    return twin"
    message = refusal(trial_game(top, "x=0", "s.x = after(self, s).n"))
    assert f"line {line_of('return twin')}: " in message


def play_twos(game):
    batch, slot = Batch(game, 1), np.arange(1)
    batch.reset(slot, slot)
    for _ in range(12):
        batch.step(slot, slot + 2)
    return batch.states[0]


@pytest.mark.parametrize("row", ["[0, 0]", "np.zeros(2)"])
def test_an_error_that_trial_games_miss_has_a_traceback_through_the_users_file(row):
    top = "def last(row, i):\n    return row[i // 24 + 1]"
    game = arena.load_game(trial_game(top, f"x=0, row={row}", "s.x += a\nlast(s.row, s.x)"))
    for _ in range(2):
        with pytest.raises(IndexError) as caught:
            play_twos(game)
        frames = traceback.extract_tb(caught.value.__traceback__)[-2:]
        assert [(frame.name, frame.lineno) for frame in frames] == [
            ("apply", line_of("last(s.row")),
            ("last", line_of("return row")),
        ]


def test_a_list_that_outgrows_its_room_says_how_to_make_more():
    spec = trial_game("", "x=0, pile=[]", "s.x += a\ns.pile.extend([1] * (s.x // 24 * 40))")
    with pytest.raises(OverflowError, match="list_capacity"):
        play_twos(arena.load_game(spec))
    text = Path("trial.py").read_text()
    Path("trial.py").write_text(text.replace("    steps,", "    list_capacity = 40\n    steps,"))
    assert play_twos(arena.load_game(spec)).pile == [1] * 40


SUBCLASSES = """
from arena.games.board.in_a_row import TicTacToe

class Doubled(Trial):
    def apply(self, s, a):
        super().apply(s, a)
        Trial.apply(self, s, self.half(a))
    @staticmethod
    def half(a):
        return a // 2

class Plain(Trial):
    compiled = False
    def allows(self, s, a):
        return Counter([a])[a] > 0

class Misere(TicTacToe):
    def returns(self, state, seat):
        return -super().returns(state, seat)
"""


def test_a_subclass_is_compiled_unless_it_says_otherwise():
    trial_game("", "x=0", "s.x += a")
    Path("trial.py").write_text(Path("trial.py").read_text() + SUBCLASSES)
    doubled = arena.load_game("trial.py:Doubled")
    batch, slot = Batch(doubled, 1), np.arange(1)
    batch.reset(slot, slot)
    batch.step(slot, slot + 2)
    assert doubled.compiled and (batch.states[0].n, batch.states[0].x) == (2, 3)
    assert not arena.load_game("trial.py:Plain").compiled
    first, second = (
        arena.tournament(spec, ["random", "random"], games=20, seed=1, workers=1)
        for spec in ("tic_tac_toe", "trial.py:Misere")
    )
    assert first.standings[0].name != second.standings[0].name


@pytest.mark.parametrize("learner", ["q_learning", "tdleaf", "alphazero:sims=2,games=2"])
def test_a_plain_game_observes_into_an_array_everywhere(learner):
    spec = trial_game("", "x=0", "")
    Path("trial.py").write_text(Path("trial.py").read_text().replace("@arena.compiled", ""))
    run = arena.train(spec, learner, out="run", steps=2, anchors=["random"], rating_games=2)
    assert run.steps >= 2
