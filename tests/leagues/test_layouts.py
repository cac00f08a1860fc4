"""The ways in which people keep results."""

import json
import re
from pathlib import Path

import pytest

import arena
from harness import invoke

POINTS = {"Ann": 3.5, "Bob": 0.5}


def rated(content, name="a.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return arena.ratings(name, **options)


def points(results):
    return {row.name: row.points for row in results.standings}


def table(header, results):
    """Ann wins from either column, draws, and wins again."""
    players = "Ann,Bob", "Bob,Ann", "Ann,Bob", "Bob,Ann"
    rows = (f"{two},{result}" for two, result in zip(players, results.split("|"), strict=True))
    return "\n".join([header, *rows])


def pgn(white, black, result, moves="", more=""):
    return (
        f'[White "{white}"]\n[Black "{black}"]\n[Result "{result}"]\n{more}\n{moves} {result}\n\n'
    )


def sgf(black, white, result, more=""):
    return f"(;GM[1]SZ[9]PB[{black}]PW[{white}]RE[{result}]{more};B[aa](;W[bb])(;W[cc]))\n"


@pytest.mark.parametrize(
    "content",
    [
        table("home_team,away_team,home_score,away_score", "1,0|1,5|0,0|1,3"),
        table("Home,Away,Away Goals,Home Goals", "0,1|5,1|0,0|3,1"),
        table("team1,team2,score1,score2", "21,9|9,21|7,7|0,1"),
        table("player,opponent,points_for,points_against", "2,1|1,2|1,1|-3,-1"),
        table("HomeTeam,AwayTeam,FTHG,FTAG,FTR", "1,0,H|1,5,A|0,0,D|1,3,A"),
        table("home,away,score", "3-1|0:2|0-0|9 - 10"),
        table("model_a,model_b,winner", "model_a|model_b|tie (bothbad)|model_b"),
        table("model_a,model_b,winner", "A|B|tie|B"),
        table(
            "model_a,model_b,winner_model_a,winner_model_b,winner_tie", "1,0,0|0,1,0|0,0,1|0,1,0"
        ),
        table("left,right,winner", "left|right|tie|right"),
        table("left,right,choice", "left|right|tie|right"),
        table("player1,player2,winner", "1|2|0|2"),
        table("player1,player2,winner", "Ann|ann|draw|Ann"),
        table("black,white,result", "B+R|W+3.5|Jigo|W+Resign"),
        table("white,black,result", "W+T|B+0.5|0|B+"),
        table("black,white,result", "B+R|W+3.5|0|W+F"),
        table("black,white,winner", "black|white|draw|W"),
        table("", "1-0|0-1|½-½|0-1"),
        "winner,loser,draw\nAnn,Bob,no\nAnn,Bob,\nBob,Ann,yes\nAnn,Bob,0",
        "Loser;Winner;Result\nBob;Ann;0-1\nBob;Ann;1-0\nBob;Ann;draw\nBob;Ann;6-4 6-3",
    ],
    ids=lambda content: content[:50],
)
def test_a_known_layout_is_read_as_it_was_meant(content):
    results = rated(content)
    assert points(results) == POINTS and not results.skipped


def test_winners_and_losers_tell_no_seats():
    content = "date,winner_name,loser_name\n" + "May,Ann,Bob\n" * 300 + "June,Bob,Ann\n" * 100
    first, second = rated(content).standings
    assert first.name == "Ann" and first.elo - second.elo == pytest.approx(190.8, abs=1)
    with pytest.raises(arena.InputError, match="winner first"):
        rated(content, seat_advantage=True)


@pytest.mark.parametrize(
    ("content", "cause", "columns"),
    [
        (table("black,white,result", "1|0|0.5|0"), "line 2: '1' is ambig", "black,white,result"),
        (table("black,white,result", "0-1|1-0|=|1-0"), "either player's", "white,black,result"),
        (table("a,b,winner", "1|0|0.5|0"), "either player's", "a,b,winner"),
        (table("p1,p2,result", "B+R|W+R|Draw|W+1"), "have no colour", "black=p1,white=p2,result"),
        (table("", "1,0|1,5|0,0|1,3"), "no header", "1,2,3,4"),
        (table("Heim,Gast,Tore,Gegentore", "1,0|1,5|0,0|1,3"), "known header", "Heim,Gast,3,4"),
        (table("wit,zwart,uitslag", "1-0|0-1|remis|0-1"), "wit, zwart", ["wit", "zwart", 3]),
        (table("home,away,score,conceded", "1,0|1,5|0,0|2,3"), "scale", "1,2,3,4"),
        (table("home,away,home_score,conceded", "1,0|1,5|0,0|1,3"), "known header", "1,2,3,4"),
        (table("team,opponent,score,opp_score,x", "1,0|1,5|0,0|1,3"), None, "1,2,score,4"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unclear_layout_is_refused_until_its_columns_are_named(content, cause, columns):
    if cause:
        with pytest.raises(arena.InputError, match=cause) as refusal:
            rated(content)
        assert "--columns" in str(refusal.value)
    else:
        assert points(rated(content)) == POINTS
    assert points(rated(content, columns=columns)) == POINTS


def test_the_command_takes_the_advice_that_it_gave():
    Path("a.csv").write_text(table("Black,White,Result", "1|0|0.5|0"))
    ways = re.findall(r"--columns ([\w,]+)", invoke("ratings", "a.csv").stderr)
    shown = [json.loads(invoke("ratings", "a.csv", "--columns", w, "--json").stdout) for w in ways]
    assert [results["standings"][0]["name"] for results in shown] == ["Ann", "Bob"]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (table("a,b,result", "yes|no|draw|no"), {}, "3 of 4 results are not understood"),
        (table("a,b,winner", "Ann|||Ann"), {}, "2 of 4 results are not understood"),
        (table("a,b,result", "*|*|*|1-0"), {}, r"3 of 4 games .* it is unfinished \(3\)"),
        (table("a,b,result", "3|0|1|0"), {}, "no one known scale"),
        ("player1,player2,player3,winner\nAnn,Bob,Cy,Ann", {}, "known header"),
        (table("a,b,result", "1|0|1|0"), {"columns": "a,b,c"}, "lacks the columns"),
        (table("a,b,result", "1|0|1|0"), {"columns": "a"}, "columns is written"),
        (pgn("A", "B", "1-0"), {"columns": "1,2"}, "columns is for CSV"),
        (pgn("A", "B", "*") * 2 + pgn("A", "B", "1-0"), {}, "2 of 3 games"),
        (sgf("A", "B", "1-0"), {}, "RE is not a result"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_would_be_a_guess_is_refused(content, options, cause):
    with pytest.raises(arena.InputError, match=cause):
        rated(content, "a.txt", **options)


def test_the_seat_term_can_be_turned_off_and_on():
    rows = "Ann,Bob,1-0\n" * 270 + "Ann,Bob,0-1\n" * 30 + "Bob,Ann,1-0\nBob,Ann,0-1\n" * 50
    seated, plain = rated("white,black,result\n" + rows), rated("a,b,result\n" + rows, "b.csv")
    off = json.loads(invoke("ratings", "a.csv", "--no-seat-advantage", "--json").stdout)
    on = arena.ratings("b.csv", seat_advantage=True)
    assert seated.seat_advantage[0] > 50 and on.seat_advantage == seated.seat_advantage
    assert off["seat_advantage"] == [0, 0] and "seat" not in off["model"]
    gap = off["standings"][0]["elo"] - off["standings"][1]["elo"]
    assert gap == pytest.approx(2 * plain.standings[0].elo) == pytest.approx(240.8, abs=2)


GO = [("Ann", "Bob", "B+R"), ("Bob", "Ann", "W+3.5"), ("Ann", "Bob", "0"), ("Bob", "Ann", "W+T")]


def test_sgf_is_read_as_a_collection_or_as_a_file_for_each_game():
    games = [sgf(*game) for game in GO] + [sgf("Ann", "Bob", "Void"), "(;PB[Ann]PW[Bob];B[aa\n"]
    for place, game in enumerate(games):
        Path(f"{place}.sgf").write_text(game)
    apart, joined = arena.ratings(*Path().glob("?.sgf")), rated("".join(games), "all.sgf")
    assert points(apart) == points(joined) == POINTS and len(apart.skipped) == 2
    assert [(one.game, one.line) for one in joined.skipped] == [(5, 5), (6, 6)]


@pytest.mark.parametrize("encoding", ["UTF-8", "GBK", "Shift_JIS"])
def test_sgf_is_in_the_encoding_that_it_declares(encoding):
    content = sgf("古力", "山下", "W+R", f"CA[{encoding}]").encode(encoding)
    assert points(rated(content, "a.sgf")) == {"山下": 1, "古力": 0}


def test_black_has_the_first_seat_in_go_whichever_column_it_is_in():
    rated(sgf("Ann", "Bob", "B+R") * 20, "a.sgf")
    rated("white,black,result\n" + "Ann,Bob,B+R\n" * 20)
    assert arena.ratings("a.csv", "a.sgf").seat_advantage[0] > 100


@pytest.mark.parametrize(
    ("name", "head", "game", "line"),
    [
        ("a.pgn", "", pgn("Zoë", "Ann", "1-0"), 1),
        ("a.csv", "winner,loser\nBob,Ann\n", "Ann,Zoë\n", 3),
        ("a.sgf", "\n", sgf("Ann", "Zoë", "B+R"), 2),
    ],
)
def test_mixed_encodings_never_make_two_players_of_one(name, head, game, line):
    with pytest.raises(arena.InputError, match=f"line {line}: 'Zoë' reads as .* mixes UTF-8"):
        rated((head + game).encode() + game.encode("latin-1"), name)


def test_a_name_that_looks_like_utf_8_by_chance_is_read():
    content = "winner,loser\nJOSÉ\xa0LUIS,Zoë\n".encode("latin-1")
    assert points(rated(content)) == {"JOSÉ LUIS": 1, "Zoë": 0}


MATES = {"1-0": "1. e4 e5 2. Qh5 Nc6 3. Bc4 Nf6 4. Qxf7#", "0-1": "1. f3 e5 2. g4 Qh4#"}


@pytest.mark.parametrize(
    "moves",
    [
        lambda _: "1. d4 d5",
        lambda _: "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. d3 d6 6. c3",
        {"1-0": "1. e4", "0-1": "1. d4 d5"}.get,
        MATES.get,
    ],
)
def test_placeholder_moves_are_as_none(moves):
    games = [(*("AB", "BA")[i % 2], "0-1" if i % 3 else "1-0") for i in range(60)]
    bare = rated("".join(pgn(*game) for game in games), "a.pgn")
    assert rated("".join(pgn(*game, moves(game[2])) for game in games), "a.pgn") == bare


def test_a_quick_mate_of_one_player_by_another_is_a_repeat():
    content = (pgn("A", "B", "1-0", MATES["1-0"]) + pgn("B", "A", "0-1", MATES["0-1"])) * 20
    assert "38 of 40 rounds repeat" in rated(content, "a.pgn").notices[0]


@pytest.mark.parametrize(
    ("games", "told"),
    [
        (
            [pgn("A", "B", "1-0", "", f'[TimeControl "{c}"]\n') for c in (60, "1+2")],
            "clock 1+2, 60",
        ),
        ([pgn("A", "B", "1-0", "", f'[TimeControl "{c}"]\n') for c in (60, "60+0", "?")], None),
        ([pgn("A", "B", "1-0", "", tag) for tag in ("", '[Variant "Atomic"]\n')], "variant atomic"),
        ([sgf("A", "B", "B+R", f"KM[{komi}]") for komi in (6.5, 0.5)], "komi 0.5, 6.5"),
        ([sgf("A", "B", "B+R", f"KM[{komi}]") for komi in (6.5, "6.50")], None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_other_programs_conditions_are_compared(games, told):
    notices = rated("".join(games), "a.txt").notices
    assert told in notices[0] if told else not notices
