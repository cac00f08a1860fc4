"""Standard algebraic notation, by way of a number that compiled code can work out.

python-chess takes several hundred times as long to write a move as Arena takes to play one.
"""

from arena.games.board import diagram
from arena.games.chess.geometry import (
    FIRST_PROMOTION,
    KING,
    LAST_RANK,
    LETTERS,
    PAWN,
    promotion,
)
from arena.games.chess.movement import Men, Movement


def spelling(game: Movement, state: Men, action: int) -> int:
    """Hexadecimal digits, as `spelled` reads them."""
    origin = action & 63
    target = origin + game.reaches[action >> 6]
    kind, bit = game.kind_on(state, game.one << origin), game.one << target
    takes = bit & (state.theirs | state.passant if kind == PAWN else state.theirs) != 0
    is_alone = is_file_enough = is_rank_enough = True
    for way in range(FIRST_PROMOTION):
        rival = game.action_to(state, way, target) & 63 if state.targets[way] & bit else origin
        if rival != origin and state.pieces[kind] >> rival & 1:
            is_alone = False
            is_file_enough &= rival % 8 != origin % 8
            is_rank_enough &= rival // 8 != origin // 8
    shows_file = takes if kind == PAWN else not is_alone and (is_file_enough or not is_rank_enough)
    after, side = game.copy(state), 56 * (state.plies & 1)
    game.apply(after, action)
    is_check = after.danger & after.pieces[KING] & after.mine != 0
    code = 0
    for digit in (
        kind + (1 + (target < origin)) * (kind == KING and abs(target - origin) == 2),
        (1 + origin % 8) * shows_file,
        (1 + (origin ^ side) // 8) * (not is_file_enough),
        int(takes),
        target % 8,
        (target ^ side) // 8,
        promotion(action) * (kind == PAWN and bit & LAST_RANK != 0),
        is_check * (1 + (after.count == 0)),
    ):
        code = 16 * code + digit
    return code


def spelled(code: int) -> str:
    kind, file, rank, takes, column, row, becomes, check = map(int, f"{code:08x}")
    mark = ("", "+", "#")[check]
    if kind > KING:
        return ("O-O", "O-O-O")[kind - KING - 1] + mark
    origin = LETTERS[kind] * (kind != PAWN) + " abcdefgh"[file].strip() + str(rank or "")
    crown = f"={LETTERS[becomes]}" * bool(becomes)
    return origin + "x" * takes + diagram.square(row, column) + crown + mark
