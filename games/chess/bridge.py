"""Between our chess and python-chess, which reads FEN, SAN and books, and talks to engines."""

import contextlib
import re
from typing import TextIO

import chess

from arena.games.chess import geometry
from arena.games.chess.geometry import PAWN, QUEEN, flipped
from arena.games.chess.movement import Men
from arena.games.errors import InputError
from arena.games.jit.bits import Bits

_HARMLESS = chess.Status.TOO_MUCH_MATERIAL | chess.Status.IMPOSSIBLE_CHECK
"""No game could lead to these, but one can be played from them."""
_LAST_MOVE = 10**6
_MOST_POSITIONS = 5000
"""More than two kings have behind locked pawns."""


def read_fen(text: str) -> chess.Board:
    """FEN, or EPD with any operations."""
    fields = text.partition(";")[0].split()
    counters = fields[4:6] if all(map(str.isdecimal, fields[4:6])) else []
    operations = dict(re.findall(r"\b(hmvc|fmvn) (\d+)", text))
    counters = counters or [operations.get("hmvc", "0"), operations.get("fmvn", "1")]
    try:
        board = chess.Board(" ".join(fields[:4] + counters * (len(fields) >= 4)))
    except ValueError as error:
        raise InputError(f"{text!r:.100} is not a FEN: {str(error).partition(':')[0]}") from None
    if faults := board.status() & ~_HARMLESS:
        problems = ", ".join(str(fault.name).lower().replace("_", " ") for fault in faults)
        raise InputError(f"{text!r:.100} is not a position of standard chess: {problems}")
    if board.fullmove_number > _LAST_MOVE:
        raise InputError(f"{text!r:.100} is past move {_LAST_MOVE:,}")
    return board


def read_pgn(stream: TextIO) -> tuple[chess.Board, list[chess.Move]]:
    """The first position and main line of a game."""
    import chess.pgn

    class Strict(chess.pgn.GameBuilder[chess.pgn.Game]):
        def handle_error(self, error: Exception) -> None:
            raise InputError(f"{error!s:.150}")

    game = chess.pgn.read_game(stream, Visitor=Strict) or chess.pgn.Game()
    board, moves = game.board(), list(game.mainline_moves())
    if board.chess960 or board.uci_variant != "chess" or not all(moves):
        raise InputError("it is not a game of standard chess")
    return board, moves


def men_of(board: chess.Board) -> Men:
    """With nothing worked out yet."""

    def seen(bits: int) -> int:
        return Bits(bits if board.turn else flipped(bits))

    kinds = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
    return Men(
        pieces=list(map(seen, kinds)),
        mine=seen(board.occupied_co[board.turn]),
        theirs=seen(board.occupied_co[not board.turn]),
        castling=seen(board.clean_castling_rights()),
        passant=seen(0 if board.ep_square is None else 1 << board.ep_square),
        quiet=board.halfmove_clock,
        plies=board.ply(),
    )


def board_of(state: Men) -> chess.Board:
    """Without the moves that led to it."""
    board, seat = chess.Board(None), state.plies & 1
    seen = *state.pieces, state.mine, state.theirs, state.castling, state.passant
    *pieces, mine, theirs, board.castling_rights, passant = (
        flipped(b) if seat else b for b in seen
    )
    board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings = pieces
    board.turn, board.occupied = not seat, mine | theirs
    board.occupied_co[board.turn], board.occupied_co[not board.turn] = mine, theirs
    board.ep_square = chess.lsb(passant) if passant else None
    board.halfmove_clock, board.fullmove_number = state.quiet, state.plies // 2 + 1
    return board


def may_mate(board: chess.Board, colour: chess.Color) -> bool:
    """False if it lacks the material, or all that can follow is little and holds no such mate."""
    pending, seen = [board], set[tuple[object, ...]]()
    while pending and len(seen) < _MOST_POSITIONS:
        if (board := pending.pop()).has_insufficient_material(colour):
            continue
        if board.turn != colour and board.is_checkmate():
            return True
        for move in board.legal_moves:
            (after := board.copy(stack=False)).push(move)
            men = after.pawns, after.knights, after.bishops, after.rooks, after.queens
            key = *men, *after.occupied_co, after.turn, after.castling_rights, after.ep_square
            if key not in seen:
                seen.add(key)
                pending.append(after)
    return bool(pending)


def move_of(board: chess.Board, action: int) -> chess.Move:
    origin, target = geometry.squares(action, int(not board.turn))
    promotes = board.pawns >> origin & 1 and chess.BB_BACKRANKS >> target & 1
    becomes = chess.PAWN + geometry.promotion(action) - PAWN
    return chess.Move(origin, target, becomes if promotes else None)


def action_of(board: chess.Board, move: chess.Move) -> int:
    """The move must be legal."""
    becomes = PAWN + move.promotion - chess.PAWN if move.promotion else QUEEN
    return geometry.action_of(move.from_square, move.to_square, becomes, int(not board.turn))


def meanings(board: chess.Board, text: str) -> list[int] | None:
    """The legal actions that SAN or UCI could mean, or None if it is neither. Case is forgiven."""
    typed = "".join(text.split()).rstrip("!?").removesuffix("e.p.")
    is_notation, typed = False, typed.lower() if typed.isupper() else typed
    for form in dict.fromkeys([typed, typed.capitalize(), typed.upper()]):
        try:
            if move := board.parse_san(form):
                return [action_of(board, move)]
        except chess.AmbiguousMoveError:
            target = re.findall("[a-h][1-8]", form)[-1]
            return _legal(board, [form[0] + origin + target for origin in chess.SQUARE_NAMES])
        except chess.IllegalMoveError:
            is_notation = True
        except chess.InvalidMoveError:
            continue
    return _legal(board, [typed.lower() + crown for crown in "qrbn"]) if is_notation else None


def _legal(board: chess.Board, texts: list[str]) -> list[int]:
    actions = []
    for text in texts:
        with contextlib.suppress(ValueError):
            actions.append(action_of(board, board.parse_san(text)))
    return actions
