import struct
from collections import Counter
from pathlib import Path

import chess
import chess.polyglot
import pytest

import arena
from arena.leagues.book import Book
from harness import BOTS, load_game, run, stored

RUY_LOPEZ = ["e4", "e5", "Nf3", "Nc6", "Bb5"]


def lines(name, content, count=2, game="chess"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    found = []
    for start, actions in Book(Path(name), load_game(game), 0).openings(range(count)):
        position = arena.Position(load_game(game), start=start)
        found.append([start] + [(position.move_text(a), position.play(a))[0] for a in actions])
    return sorted(found)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# Two lines\ne4 e5 Nf3 Nc6 Bb5\n\nd4\n"),
        ("a.txt", "1. e4 e5 2.Nf3 Nc6 3. Bb5 *\r\nstartpos moves d2d4".encode("utf-16")),
        (
            "a.pgn",
            '[Event "a"]\r\n\r\n1. e4 e5 {x}\r\n\r\n2. Nf3 (2. f4) Nc6 3. Bb5 1-0\r\n'
            '[Event "b"]\r\n1. d4 *',
        ),
        ("a.book", '\ufeff[Event "a"]\n\n1. e4 e5 2. Nf3 Nc6 3. Bb5 *\n\n[Event "b"]\n\n1. d4'),
    ],
)
def test_forms_of_one_book(name, content):
    assert lines(name, content) == [["", "d4"], ["", *RUY_LOPEZ]]


def test_epd_with_operations_and_pgn_with_a_fen():
    fen = "4k3/8/8/8/8/8/4P3/4K3 b - -"
    epd = f'{fen} bm Kd7; id "a moves b"; hmvc 7; fmvn 30;\n{fen} 7 30 ;D1 5\n'
    assert lines("a.epd", epd) == [[f"{fen} 7 30"]] * 2
    assert lines("a.pgn", f'[FEN "{fen} 7 30"]\n\n30... Kd7 *', 1) == [[f"{fen} 7 30", "Kd7"]]


def test_polyglot_lines_follow_the_weights():
    board, entries = chess.Board(), []
    for line, weight in (("e4", 3), ("d4", 1), ("e4 c5", 1)):
        board.reset()
        move = [board.push_san(san) for san in line.split()][-1]
        board.pop()
        entries.append(
            (chess.polyglot.zobrist_hash(board), move.from_square << 6 | move.to_square, weight, 0)
        )
    book = b"".join(struct.pack(">QHHI", *entry) for entry in sorted(entries))
    counts = Counter(map(" ".join, lines("a.bin", book, 400)))
    assert counts.keys() == {" e4 c5", " d4"} and 265 < counts[" e4 c5"] < 335


@pytest.mark.parametrize("name", ["book_8moves_v3_300.pgn", "book_noob_2moves_500.epd"])
def test_stockfishs_books(reference_data, name):
    count = int(name[-7:-4])
    openings = Book(reference_data / "chess" / name, load_game("chess"), 0).openings(range(count))
    assert len({(start, *actions) for start, actions in openings}) == count
    assert {len(actions) for _, actions in openings} == {16 * name.endswith("pgn")}


@pytest.mark.parametrize(
    ("game", "name", "content", "problem"),
    [
        ("chess", "a.txt", "e4\n\ne4 e4", "line 3: move 2: 'e4' is not legal"),
        ("chess", "a.txt", "f3 e5 g4 Qh4", "line 1: the game is over"),
        ("chess", "a.epd", "8/8/8/8 w - -", "line 1: .* not a FEN"),
        ("chess", "a.pgn", '[A "a"]\n1. e4 *\n[A "b"]\n1. e5 *', "line 3: illegal san"),
        ("chess", "a.pgn", '[Variant "Antichess"]\n1. e4 *', "not a game of standard chess"),
        ("chess", "a.pgn", '[A "a"]\n1. e4 {', "never closed"),
        ("chess", "a.bin", "text", "not a Polyglot book"),
        ("chess", "a.bin", "", "no move for the first position"),
        ("chess", "a.txt", "\n# none\n", "holds no openings"),
        ("hex", "a.pgn", "1. e4 *", "a book for chess"),
        ("kuhn_poker", "a.txt", "J", "takes no opening book"),
    ],
)
def test_a_bad_book_is_refused_with_the_place(game, name, content, problem):
    with pytest.raises(arena.InputError, match=problem):
        lines(name, content, game=game)


def test_a_bad_line_deep_in_a_large_book_is_passed_over_with_a_warning(caplog, monkeypatch):
    monkeypatch.setattr("arena.leagues.book._CHECKED", 0)
    assert lines("a.txt", "4\n9\n", game="connect_four") == [["", "4"]] * 2
    assert "line 2: move 1" in caplog.text


def test_every_pairing_plays_each_opening_from_both_seats_and_the_book_must_not_change():
    Path("books").mkdir()
    Path("books/c4.txt").write_text("1 1\n4 4 4\n7\n")
    Path("books/run.toml").write_text('game = "connect_four"\nopenings = "c4.txt"\nout = "r.db"')
    agents = ["random"] * 3
    assert (
        run(
            "tournament", "connect_four", *agents, "--config", "books/run.toml", "--games", 4
        ).returncode
        == 0
    )
    arena.tournament("connect_four", agents, games=6, out="books/r.db")
    played = Counter((*game.players, *game.moves[: game.opening]) for game in stored("books/r.db"))
    assert len(played) == 18 and {key[2:] for key in played} == {("1", "1"), ("4",) * 3, ("7",)}
    with pytest.raises(arena.InputError, match="from the book"):
        arena.tournament("connect_four", agents, openings=2, out="books/r.db")
    Path("books/c4.txt").write_text("11\n4 4 4\n7\n".replace("11", "1 2"))
    with pytest.raises(arena.InputError, match="as it then was"):
        arena.resume("books/r.db")


def test_bots_and_reports_start_from_a_books_fen():
    Path("a.epd").write_text("4k3/8/8/8/8/8/4P3/4K3 b - -\n4k3/8/8/8/8/8/3P4/4K3 b - -\n")
    results = arena.tournament(
        "chess", [f"{BOTS}:First", "random"], games=4, openings="a.epd", out="r.db"
    )
    assert not any(row.forfeits for row in results.standings)
    assert len({game.start for game in stored("r.db")}) == 2
    assert "openings from a book" in arena.report("r.db").read_text()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.pgn",
            '[Event "?"]\n\n1. Nc3 Nc6 2. Nb1 Nb8 3. Nc3 Nc6 4. Nb1 Nb8 5. d4 *',
            "repetition",
        ),
        ("a.txt", "Nc3 Nc6 Nb1 Nb8 Nc3 Nc6 Nb1 Nb8 d4", "repetition"),
        ("a.epd", "7k/8/8/8/8/8/1r6/KB6 w - - 0 1 moves a1b2 h8g8", "insufficient material"),
    ],
)
def test_a_line_that_goes_on_after_the_end_is_told_how_it_ended(name, content, cause):
    with pytest.raises(arena.InputError, match=f"after the end of the game .*{cause}"):
        lines(name, content)
