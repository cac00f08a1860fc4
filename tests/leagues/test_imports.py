import json
import random
import re
from pathlib import Path

import pytest

import arena
from arena.leagues.imports import lexer
from harness import run

GAMES = [
    ("Müller, Jörg", "Éva", "1-0", "1. e4 e5 2. Nf3"),
    (
        "Éva",
        "O'Neil",
        "1/2-1/2",
        "1. d4 {a [%clk 0:01:00] comment, 1-0} d5 (1... f5 0-1) 2. 0-0 $1",
    ),
    ("O'Neil", "Müller, Jörg", "0-1", "1. c4 ; 1-0\nc5"),
    ("Éva", "Müller, Jörg", "1-0", ""),
]
POINTS = {"Müller, Jörg": 2, "Éva": 1.5, "O'Neil": 0.5}


def pgn(games, round_="?"):
    return "".join(
        f'[Event "E"]\n[Round "{round_}"]\n[White "{white}"]\n[Black "{black}"]\n'
        f'[Result "{result}"]\n\n{moves} {result}\n\n'
        for white, black, result, moves in games
    )


PGN = pgn(GAMES)
CSV = "White,Black,Result\n" + "".join(f'"{w}","{b}",{result}\n' for w, b, result, _ in GAMES)


def rated(content, name="a.pgn", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return arena.ratings(name, **options)


def points(results):
    return {row.name: row.points for row in results.standings}


def numbers(win, draw, loss):
    return CSV.replace("1-0", win).replace("1/2-1/2", draw).replace("0-1", loss)


SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "Latin-1": lambda text: text.replace("1/2-1/2", "½-½").encode("latin-1"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no blank lines": lambda text: text.replace("\n\n", "\n").strip(),
    "more blank lines": lambda text: text.replace("\n", "\n\n"),
    "typography": lambda text: text.replace("1/2-1/2", "½\u2013½").replace("1-0", "1\u20130"),
    "a title": lambda text: "Club championship, 2026\n\n" + text,
    "decomposed accents": lambda text: text.replace("É", "E\u0301", 1),
    "a name in capitals": lambda text: "O'NEIL".join(text.rsplit("O'Neil", 1)),
}
PGNS = {
    "results only in the moves": re.sub(r"\[Result .*\n", "", PGN),
    "a star in the tag": re.sub(r'\[Result ".*"', '[Result "*"', PGN),
    "results only in tags": re.sub(r" [\d/-]+\n\n", "\n\n", PGN),
    "only tags": re.sub(r"\n\n[^[](?s:.*?)\n\n", "\n", PGN),
    "joined files": PGN.replace("\n\n[Event", "\ufeff[Event"),
    "tags on one line": PGN.replace("]\n[", "] ["),
    "other case": PGN.replace("[White", "[ WHITE").replace('"]', '" ]'),
    "a last comment": PGN.replace("\n\n[Event", " {The end}\n% escaped\n[Event"),
    "a tag in a comment": PGN.replace("{a ", '{as in\n[White "X"]\n'),
    "quotes": PGN.replace('"E"', r'"the \"E\"] and "F" \\"'),
}
CSVS = {
    "semicolons": CSV.replace('",', '";').replace(",Black,", ";Black;").replace('"', ""),
    "tabs": CSV.replace('",', '"\t').replace(",Black,", "\tBlack\t"),
    "other case": CSV.replace("White,Black,Result", " WHITE , black ,RESULT"),
    "more columns": "".join(f"{i},{line},x\n" for i, line in enumerate(CSV.splitlines())),
    "empty cells": ",,,\n" + "".join(f",{line}\n" for line in CSV.splitlines()) + ",,,\n",
    "numbers": numbers("1.0", '"0,5"', "0"),
    "a bare decimal comma": numbers("1", "0,5", "0"),
    "signs": numbers("+1", "0", "-1"),
    "words": numbers("WIN", "Draw", "loss"),
    "winners": 'white,black,winner\n"Müller, Jörg",Éva,"Müller, Jörg"\nÉva,O\'Neil,draw\n'
    'O\'Neil,"Müller, Jörg",black\nÉva,"Müller, Jörg",éva',
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(
            pytest.param(name, save(text), id=f"{name}: {how}")
            for how, save in SAVED.items()
            for name, text in (("a.pgn", PGN), ("a.csv", CSV))
        ),
        *(pytest.param("a.txt", text, id=how) for how, text in (PGNS | CSVS).items()),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_files_result(name, content):
    clean, found = rated(PGN), rated(content, name)
    assert points(clean) == points(found) == POINTS and not found.skipped
    assert [row.elo for row in found.standings] == pytest.approx([r.elo for r in clean.standings])


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (pgn([("A", "B", "*", "1. e4")]), "unfinished"),
        (pgn([("A", "B", "1-0", "1. e4 {never closed")]), "comment is never closed"),
        (pgn([("A", "B", "1-0", "1. e4 (1. d4")]), "variation is never closed"),
        (pgn([("A", "B", "1-0", "1. e4")]).replace("e4 1-0", "e4 0-1"), "contradicts"),
        (pgn([("A", "B", "2-0", "1. e4")]), "not a result"),
        (pgn([("A", "?", "1-0", "")]), "both players"),
        (pgn([("A", "a", "1-0", "")]), "one name"),
        (pgn([("A", "B", "1-0", "")]).replace('"B"]', '"B'), "malformed"),
        ('[Event "E"]\n[White "A"]\n[Bla\n', "malformed"),
        ('[Event "E"]\n[White "A"]\n[Black "B"]\n', "no result"),
        ("1. e4 e5 1-0\n", "both players"),
    ],
    ids=lambda value: value[-20:],
)
@pytest.mark.parametrize("place", [0, 1, 4])
def test_a_bad_game_is_named_and_the_rest_load(bad, reason, place):
    before = pgn(GAMES[:place])
    results = rated(before + bad + pgn(GAMES[place:]))
    [skipped] = results.skipped
    assert points(results) == POINTS and reason in skipped.reason
    assert (skipped.game, skipped.line) == (place + 1, before.count("\n") + 1)
    assert f"Skipped a.pgn, game {place + 1}" in results.notices[1]


def test_bad_rows_are_named():
    results = rated(CSV + "A,B,*\nA,,1-0\nA,B,maybe\nA,A,1\n", "a.csv")
    assert points(results) == POINTS and [one.line for one in results.skipped] == [6, 7, 8, 9]
    assert "no result" in rated(CSV + "A,B\n", "a.csv").skipped[0].reason


def test_a_game_that_was_cut_short_is_rated_by_its_tag_with_a_notice():
    results = rated(pgn(GAMES[:1]).removesuffix("f3 1-0\n\n"))
    assert results.games == 1 and "1 game (1) end without a result" in results.notices[0]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.pgn", "Dear diary", "holds no games"),
        ("a.pgn", "", "holds no games"),
        ("a.csv", "a,b\n1,2\n", "not a results file, PGN, SGF, or CSV"),
        ("a.csv", b"PK\3\4\0\0", "not text"),
        ("a.csv", "A,B,1\nB,A,-1\nA,B,0.5\n", "no one known scale"),
        ("a.csv", "A,B,1\nB,A,2\nA,B,2\nA,B,0\n", "no one known scale"),
        ("a.csv", 'A,B,1\n"A,B,1\nA,B,0\nA,B,0\n', "quote never closed"),
        ("a.csv", "".join(f"a{i},b{i},1\n" for i in range(2501)), "at most 5,000 players"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_refused_with_the_cause(name, content, problem):
    with pytest.raises(arena.InputError, match=problem):
        rated(content, name)


def test_the_first_column_is_no_seat_unless_the_header_says_so():
    """Some list the winner first, which a seat's advantage would explain away."""
    results = rated("A,B,1\n" * 300 + "B,A,1\n" * 100, "a.csv")
    gap = results.standings[0].elo - results.standings[1].elo
    assert gap == pytest.approx(190.8, abs=1) and not any(results.seat_advantage)


def test_only_tags_make_pairs_and_only_moves_make_repeats():
    def match(rounds, moves=lambda i: ""):
        games = (
            (*("AB", "BA")[i % 2], "0-1" if i % 20 == 1 else "1-0", moves(i)) for i in range(200)
        )
        return rated("".join(pgn([game], rounds(i)) for i, game in enumerate(games))).match

    single = match(lambda i: "?")
    assert (
        single
        == match(lambda i: i)
        == match(lambda i: 1)
        == match(lambda i: "?", lambda i: f"1. a{i}")
    )
    paired = match(lambda i: i // 2)
    assert paired == match(lambda i: f"{i // 2}.{i % 2 + 1}") and paired.pentanomial == [
        0,
        0,
        90,
        0,
        10,
    ]
    assert paired.elo == pytest.approx(single.elo) and paired.error < single.error / 2

    def same_game(i):
        first = f"1.e4 {{{i}}} 1...e5" if i % 3 else "1. e4 e5"
        return f"{first} 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. d3 {'d6' if i % 20 == 1 else 'b5'}"

    assert match(lambda i: "?", same_game).error > 5 * single.error


def test_compiled_and_interpreted_readers_agree_on_mangled_files(monkeypatch):
    rng, text = random.Random(0), list(PGN * 300)
    for _ in range(1500):
        text[rng.randrange(len(text))] = rng.choice(["", *'[]{}()"\\;%\n$* '])
    data = "".join(text).encode() + b"\n"
    slow = lexer.scan(data)
    monkeypatch.setattr(lexer, "_COMPILED_FROM", 0)
    monkeypatch.setattr(lexer, "_CHUNK", 100)
    assert all((a == b).all() for a, b in zip(slow, lexer.scan(data), strict=True))
    results = rated(data)
    assert results.games + len(results.skipped) == len(slow.begin) > 1100


def test_files_of_all_kinds_are_rated_together():
    agents = ["random:name=Éva", "mcts:sims=20,name==X"]
    before = arena.tournament("connect_four", agents, games=20, out="r.db")
    arena.export("r.db", format="csv", out="r.csv")
    assert points(arena.ratings("r.csv")) == points(before)
    Path("a.pgn").write_text(PGN)
    Path("a.csv").write_text(CSV)
    assert arena.ratings("a.pgn", "a.csv").games == 8
    both = json.loads(
        run("ratings", "r.csv", "a.csv", "a.csv", "--anchor", "Éva=1500", "--json").stdout
    )
    assert both["games"] == 24 and {r["name"]: r["elo"] for r in both["standings"]}["Éva"] == 1500
    assert arena.ratings("a.csv", "r.db").games == 24
    with pytest.raises(arena.InputError, match="cannot be rated with"):
        arena.ratings("a.pgn", "r.db")
    with pytest.raises(arena.InputError, match="pgn is for chess"):
        arena.export("r.db", format="pgn", out="r.pgn")
    assert not Path("r.pgn").exists()


def test_real_files_load_and_the_sinquefield_cup_has_its_published_points(reference_data):
    for path in (reference_data / "pgn").glob("*.pgn"):
        try:
            results = arena.ratings(path)
        except arena.InputError as error:
            assert re.search("cannot be rated: it (is unfinished|does not name both)", str(error))
            continue
        expected = len(re.findall(r"^\W*\[(?:Event )", path.read_text(), re.M)) or 2
        assert results.games + len(results.skipped) == expected
        assert all("unfinished" in s.reason or "both players" in s.reason for s in results.skipped)
    table = (reference_data / "pgn/sinqcup21.standings.txt").read_text()
    published = re.findall(r"^ +\d+ +(\D+?) +\d{4} .* 9 +(\d\.\d) ", table, re.M)
    found = points(arena.ratings(reference_data / "pgn/sinqcup21.pgn"))
    assert found == {name: float(score) for name, score in published} and len(found) == 10


@pytest.mark.parametrize(("other", "points"), [(1, 1), (0, 1.5)])
def test_an_exported_zero_is_a_loss_or_a_draw_by_the_other_return(other, points):
    Path("games.csv").write_text(f"player_0,player_1,return_0,return_1\na,b,0,{other}\na,b,1,0\n")
    assert {row.name: row.points for row in arena.ratings("games.csv").standings}["a"] == points
