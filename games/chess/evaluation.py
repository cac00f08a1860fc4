"""A plain evaluation in centipawns: material, placing, and what the mover can take."""

from arena.games.chess.geometry import (
    BISHOP,
    FIRST_PROMOTION,
    KING,
    KNIGHT,
    NORTHEAST,
    NORTHWEST,
    PAWN,
    QUEEN,
    ROOK,
    flipped,
)
from arena.games.chess.movement import Men, Movement
from arena.games.jit.bits import lowest

_WORTH = 100, 320, 330, 500, 950
_ADVANCE = 0, 0, 2, 6, 15, 40, 90
"""Of a pawn, by rank."""
_CENTRE, _MIDDLE, _INSIDE = 0x0000001818000000, 0x00003C3C3C3C0000, 0x007E7E7E7E7E7E00
_SHELTERS = 0x4600000000000046
"""Where a castled king stands."""


def lead(game: Movement, state: Men) -> int:
    """Of the seat to move."""
    pawns, kings = state.pieces[PAWN], state.pieces[KING]
    score = standing(state, state.mine, pawns & state.mine)
    score -= standing(state, state.theirs, flipped(pawns & state.theirs))
    if not pawns:  # To give mate, the stronger king must come close.
        own, other = lowest(kings & state.mine), lowest(kings & state.theirs)
        nearness = 14 - abs(own % 8 - other % 8) - abs(own // 8 - other // 8)
        score += 6 * nearness * ((score > 250) - (score < -250))
    return score + plunder(game, state)


def standing(state: Men, own: int, rising_pawns: int) -> int:
    score, king = 0, state.pieces[KING] & own
    for kind in range(KING):
        score += _WORTH[kind] * (state.pieces[kind] & own).bit_count()
    for rank in range(2, 7):
        score += _ADVANCE[rank] * (rising_pawns >> 8 * rank & 0xFF).bit_count()
    score += 20 * (rising_pawns & _CENTRE).bit_count()
    score -= 15 * (rising_pawns & rising_pawns >> 8).bit_count()
    score += 8 * centrality((state.pieces[KNIGHT] | state.pieces[BISHOP]) & own)
    score += 30 * ((state.pieces[BISHOP] & own).bit_count() > 1)
    if state.pieces[QUEEN] & ~own and state.pieces[ROOK]:
        return score + 35 * (king & _SHELTERS != 0) - 15 * centrality(king)
    return score + 12 * centrality(king)


def centrality(bits: int) -> int:
    return (
        2 * (bits & _INSIDE).bit_count()
        + (bits & _MIDDLE).bit_count()
        + (bits & _CENTRE).bit_count()
    )


def plunder(game: Movement, state: Men) -> int:
    """Most of what the best capture wins, for a search that stops in the midst of an exchange."""
    reached, pawns = state.mine & 0, state.pieces[PAWN] & state.mine
    for way in range(FIRST_PROMOTION):
        reached |= state.targets[way]
    by_pawn = game.step(pawns, NORTHEAST) | game.step(pawns, NORTHWEST)
    best = 0
    for kind in range(KING):
        victims = state.pieces[kind] & state.theirs & reached
        if victims & ~state.danger:
            best = max(best, _WORTH[kind])
        elif victims & by_pawn:
            best = max(best, _WORTH[kind] - _WORTH[PAWN])
    return best * 9 // 10
