"""Seeded random inputs. A parser gives an answer that reads back, or else an InputError."""

import contextlib
import random
import typing
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.agents.registry import AGENTS, LEARNERS
from arena.games import conformance, specs
from arena.games.comparison import difference
from arena.games.lines import read_line
from arena.games.registry import GAMES
from arena.games.specs import Spec
from arena.leagues.book import Book
from harness import interpreted, load_game, random_turns

LETTERS = "abcdefghKQNO0123456789-+=:,.'\"#/\\ \t_x*{}[]()!?é−\0\n"  # noqa: RUF001
NUMBERS = [
    "0",
    "1",
    "-1",
    "2.5",
    "1e400",
    "nan",
    "-inf",
    "true",
    "none",
    "99999999999999999999999",
    "0x10",
    "٣",
    "1_0",
]


def noise(rng, most=8):
    return "".join(rng.choices(LETTERS, k=rng.randint(0, most)))


def mutated(text, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(text))
        text = text[:at] + noise(rng, 2) + text[at + rng.randint(0, 2) :]
    return text


def test_any_option_survives_being_written_and_read():
    rng = random.Random(0)
    for _ in range(3000):
        options = {key: noise(rng).strip() for key in rng.sample("abcde", rng.randint(0, 3))}
        spec = Spec("Name", options, rng.choice([None, "some folder/file.py"]))
        assert Spec.parse(str(spec)) == spec
        with contextlib.suppress(arena.InputError):
            read = Spec.parse(mutated(str(spec), rng))
            assert not read.name.isidentifier() or Spec.parse(str(read)) == read


@pytest.mark.parametrize("kind", [*GAMES.values(), *AGENTS.values(), *LEARNERS.values()])
def test_an_options_value_is_in_range_or_refused(kind):
    rng = random.Random(kind.__name__)
    for parameter in specs.parameters(kind):
        for text in (*rng.sample(NUMBERS, 3), noise(rng)):
            with contextlib.suppress(arena.InputError):
                [value] = specs.resolve("it", [parameter], {parameter.name: text}).values()
                low, high = parameter.option.low, parameter.option.high
                assert None in (low, value) or low <= value <= (high or np.inf)


@pytest.mark.parametrize("name", GAMES)
def test_moves_read_back_and_others_are_legal_or_refused(name):
    rng = random.Random(name)
    turns = list(random_turns(load_game(name), 0))
    for position in rng.sample(turns, min(len(turns), 12)):
        legal = position.legal_actions
        for action in rng.sample(legal, min(len(legal), 3)):
            assert position.parse(position.move_text(action)) == action
            for text in (noise(rng), mutated(position.move_text(action), rng)):
                with contextlib.suppress(arena.InputError):
                    assert position.parse(text) in legal


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("connect_four", "book.txt", "4 4 3\n# Comment\n1 2\n"),
        ("chess", "book.txt", "1. e4 e5 2. Nf3\nposition startpos moves d2d4 g8f6\n"),
        ("chess", "book.epd", "r3k2r/8/8/3pP3/8/8/8/R3K2R w KQkq d6 0 2 moves exd6\n"),
        ("chess", "book.pgn", '[Event "?"]\n[Result "*"]\n\n1. e4 {Best} (1. d4) c5 2. Nf3 *\n'),
    ],
)
def test_a_damaged_book_gives_legal_openings_or_is_refused(name, file, text):
    game, rng, opened = load_game(name), random.Random(text), 0
    for attempt in range(150):
        Path(file).write_text(mutated(text, rng) if attempt else text)
        try:
            openings = Book(Path(file), game, 0).openings(range(3))
        except arena.InputError:
            assert attempt
            continue
        opened += 1
        for start, actions in openings:
            position = arena.Position(game, 0, start)
            for action in actions:
                position.play(action)
            assert not position.is_over
    assert 1 < opened < 150


def drawn_options(kind, rng):
    options = {}
    for parameter in specs.parameters(kind):
        low, high = parameter.option.low, parameter.option.high
        base = typing.get_args(parameter.kind)[0]
        if base is int:
            options[parameter.name] = rng.randint(low, min(high, low + 7))
        elif base is float:
            options[parameter.name] = rng.uniform(max(low, -5), min(high, 5))
        elif typing.get_origin(base) is typing.Literal:
            options[parameter.name] = rng.choice(typing.get_args(base))
    return options


@pytest.mark.parametrize("name", GAMES)
def test_compiled_rules_play_as_plain_python_does(name):
    assert difference(load_game(name), 0.3) is None


@pytest.mark.parametrize("name", GAMES)
def test_the_contract_holds_under_any_options(name, monkeypatch):
    monkeypatch.setattr(conformance, "_GAMES", 1)
    rng, checked = random.Random(name), 0
    while checked < 3:
        try:
            game = interpreted(GAMES[name](**drawn_options(GAMES[name], rng)))
        except arena.InputError:  # The options do not go together.
            continue
        game.max_plies = min(game.max_plies, 120)
        assert conformance.survey(game).games
        *_, last = random_turns(game, checked)
        replayed, line = arena.Position(game, checked), []
        for action in last.history:
            line.append(replayed.move_text(action))
            replayed.play(action)
        assert read_line(game, " ".join(line), checked)[0].history == last.history
        checked += 1
