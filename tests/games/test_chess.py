import random

import chess
import numpy as np
import pytest

import arena
from arena.games.chess import bridge
from arena.games.conformance import survey
from arena.games.errors import AmbiguousMoveError, IllegalMoveError, UnknownMoveError
from arena.games.lines import read_line
from chess_rules import agree_with_python_chess, ending, perft, table
from harness import after, load_game, stored

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"


@pytest.mark.parametrize(
    ("fen", "depth", "nodes"),
    [  # From the Chess Programming Wiki.
        (chess.STARTING_FEN, 5, 4_865_609),
        (KIWIPETE, 4, 4_085_603),
        ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 6, 11_030_083),
        ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", 5, 15_833_292),
        ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 4, 2_103_487),
    ],
)
def test_perft(fen, depth, nodes):
    assert perft(load_game("chess"), fen, depth) == nodes


def test_the_standard_perft_table(reference_data):
    """benchmarks/chess_rules.py runs the deepest counts too."""
    rows = [row for row in table(reference_data / "chess/perft_standard.epd") if row[2] < 10**7]
    assert len(rows) > 600
    assert [perft(load_game("chess"), fen, depth) for fen, depth, _ in rows] == [r[2] for r in rows]


def test_random_games_agree_with_python_chess():
    assert len(agree_with_python_chess(load_game("chess"), 300, 0)) == 5


def test_it_keeps_the_contract_and_plays_alike_compiled_and_interpreted():
    assert survey(load_game("chess")).truncated == 0


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8", "threefold repetition"),
        ("e4 e5 Ke2 Ke7 Ke1 Ke8 Ke2 Ke7 Ke1 Ke8", ""),  # The first time, both could castle.
        ("e4 Nf6 Nf3 Ng8 Ng1 Nf6 Nf3 Ng8 Ng1", "threefold repetition"),  # No pawn could take e3.
        ("e4 a6 e5 d5 Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8", ""),  # One could take d6.
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80 moves Ra8", "checkmate"),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80 moves Ra7", "the fifty-move rule"),
        ("7k/8/6K1/8/8/8/8/b1B5 w - -", "insufficient material"),
        ("7k/8/6K1/8/8/8/8/bB6 w - -", ""),
        ("7k/8/6K1/8/8/8/8/nN6 w - -", ""),
    ],
)
def test_draws(line, expected):
    position = read_line(load_game("chess"), line)[0]
    assert position.game.ending(position.state) == expected


def test_the_planes_are_alphazeros():
    game, rng = load_game("chess"), random.Random(1)
    position, board, past = arena.Position(game), chess.Board(), [chess.Board()]
    opening = ["Nf3", "Nf6", "Ng1", "Ng8"]
    for ply in range(70):
        for seat, colour in enumerate(chess.COLORS[:: 1 if chess.COLORS[0] else -1]):
            planes = np.zeros((119, 64))
            for age, then in enumerate(past[:-9:-1]):
                for square, piece in then.piece_map().items():
                    plane = 14 * age + 6 * (piece.color != colour) + piece.piece_type - 1
                    planes[plane, square if colour else chess.square_mirror(square)] = 1
                planes[14 * age + 12] = then.is_repetition(2)
            rights = board.has_kingside_castling_rights, board.has_queenside_castling_rights
            castling = [right(side) for side in (colour, not colour) for right in rights]
            planes[112:].T[:] = seat, board.fullmove_number, *castling, board.halfmove_clock
            assert (position.observation(seat).reshape(119, 64) == planes).all()
        action = position.parse(opening[ply]) if ply < 4 else rng.choice(position.legal_actions)
        board.push(bridge.move_of(board, action))
        position.play(action)
        past.append(board.copy())


def test_a_move_has_one_number_for_both_colours():
    game = load_game("chess")
    assert game.actions == 4672
    assert after(game, "e4 e5").history == [64 * 1 + 12] * 2  # North, two squares, from e2.


def test_it_reads_san_and_uci_as_people_type_them():
    position = arena.Position(
        load_game("chess"), start="r3k3/1P6/8/8/8/2p5/1P1B4/RN2K1NR w KQq - 0 1"
    )
    for typed, meant in {
        "g1f3": "Nf3", "nf3": "Nf3", "Ng1-f3": "Nf3", "G1F3": "Nf3", "Nf3!?": "Nf3", "bxc3": "bxc3",
        "Bxc3": "Bxc3", "b7a8n": "bxa8=N", "b8=Q": "b8=Q+", "b8q": "b8=Q+",
    }.items():  # fmt: skip
        assert position.move_text(position.parse(typed)) == meant
    for typed, error in {
        "b8": AmbiguousMoveError, "O-O": IllegalMoveError, "Qd4": IllegalMoveError,
        "0000": UnknownMoveError, "hello": UnknownMoveError,
    }.items():  # fmt: skip
        with pytest.raises(error):
            position.parse(typed)
    castling = arena.Position(load_game("chess"), start=KIWIPETE)
    assert len({castling.parse(typed) for typed in ("O-O", "0-0", "o-o", "e1g1")}) == 1
    with pytest.raises(AmbiguousMoveError, match=r"Nbd2.*Nfd2|Nfd2.*Nbd2"):
        after(load_game("chess"), "d4 d5 Nf3 Nf6 Nd2")


@pytest.mark.parametrize(
    ("fen", "problem"),
    [
        ("nonsense", "not a FEN"),
        ("8/8/8/8/8/8/8/K7 w - - 0 1", "missing king"),
        ("k7/8/8/8/8/8/8/R6K w - - 0 1", "opposite check"),
        ("nbbrknrq/pppppppp/8/8/8/8/PPPPPPPP/NBBRKNRQ w KQkq - 0 1", "castling rights"),
    ],
)
def test_a_bad_fen_is_refused(fen, problem):
    with pytest.raises(arena.InputError, match=problem):
        arena.load_game(f"chess:fen={fen}")


def test_searches_find_a_mate_from_a_fen():
    fen = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"  # Morphy's problem.
    for agent in ("alphabeta:depth=3", "mcts:sims=20000"):
        [found] = arena.analyse("chess", agent, moves=fen)
        assert (found.move, found.value, found.proven, found.position) == ("Ra6", 1, True, fen)


def test_the_heuristic_wins_games_that_replay_from_the_games_own_fen():
    fen = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1"
    agents = ["alphabeta:depth=3", "random"]
    results = arena.tournament(f"chess:fen={fen}", agents, games=20, out="r.db", workers=1)
    assert results.standings[0].points >= 19
    for game in stored("r.db"):
        board = chess.Board(fen)
        for move in game.moves:
            board.push_san(move)
        assert ending(board) == game.ending


@pytest.mark.parametrize(
    ("fen", "can_win"),
    [
        ("7k/8/8/8/8/8/8/KR6 w - - 0 1", [True, False]),
        ("6nk/8/8/8/8/8/8/KQ6 w - - 0 1", [True, False]),
        ("6nk/8/8/8/8/8/P7/K7 w - - 0 1", [True, True]),  # The pawn may hem its own king in.
        ("7k/8/8/p1p1p1p1/P1P1P1P1/8/8/K7 w - - 0 1", [False, False]),
        ("7k/8/8/8/8/8/1q6/K5R1 w - - 0 1", [True, False]),  # The queen must be taken.
    ],
)
def test_who_could_still_mate(fen, can_win):
    game = load_game("chess")
    assert [game.can_win(game.set_up(fen), seat) for seat in (0, 1)] == can_win
