import random

import pytest

import arena
from arena.games.registry import find_game
from arena.games.specs import Spec


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        ("random", Spec("random")),
        (" mcts:sims=8, c = 2,", Spec("mcts", {"sims": "8", "c": "2"})),
        ('gtp:cmd="gnugo --mode gtp,x"', Spec("gtp", {"cmd": "gnugo --mode gtp,x"})),
        ("random:name=it.py", Spec("random", {"name": "it.py"})),
        ('random:name="it\'s"', Spec("random", {"name": "it's"})),
        (
            """a:b=["x,=",'y]'], c={"k":1,"l":2}""",
            Spec("a", {"b": """["x,=",'y]']""", "c": '{"k":1,"l":2}'}),
        ),
        ("""a:b='c=["x"]',d=[e,f='g]'""", Spec("a", {"b": 'c=["x"]', "d": "[e", "f": "g]"})),
        ("my bots/a.py:Bot,depth=3", Spec("Bot", {"depth": "3"}, "my bots/a.py")),
        (r"C:\bots\a.py:Bot,dir=C:\x", Spec("Bot", {"dir": r"C:\x"}, r"C:\bots\a.py")),
        ("'runs/12:30':snapshot=2", Spec("runs/12:30", {"snapshot": "2"})),
        ("'a:b=1/c.py':Bot,x=1", Spec("Bot", {"x": "1"}, "a:b=1/c.py")),
        ("""'it'"'"'s: '""", Spec("it's: ")),
    ],
)
def test_parses_and_prints(text, spec):
    assert Spec.parse(text) == spec
    assert Spec.parse(str(spec)) == spec


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hex:7", "expected key=value"),
        ("hex:size=7,size=8", "given twice"),
        ('hex:size="7', "never closed"),
        ("hex:size=__import__(os)", "valid integer"),
        ("hex:size=1", "at least 2"),
        ("othello:size=7", "even"),
        ("tic_tac_toe:connect=4", "does not fit"),
        ("hex:sise=7", "did you mean 'size'"),
        ("backgammon", "did you mean 'openspiel/backgammon'"),
        ("openspiel/crossword", "no list of actions"),
    ],
)
def test_refuses(text, message):
    with pytest.raises(arena.InputError, match=message):
        arena.load_game(text)


def test_any_path_survives_printing():
    rng, pieces = random.Random(0), [*":=,[]'\" /\\#\n", ".py", "a", "b=1"]
    for _ in range(5000):
        path, label = ("".join(rng.choices(pieces, k=rng.randint(1, 7))) for _ in range(2))
        options = {"name": label.strip()}
        for spec in Spec(path, options), Spec("Bot", options, f"{path}.py"):
            assert Spec.parse(str(spec)) == spec


def test_spellings_of_one_game_have_one_identity():
    spellings = "connect_four:rows=5,columns=8", "connect_four:connect=4,columns=08,rows=5"
    assert len({find_game(spelling).identity for spelling in spellings}) == 1
