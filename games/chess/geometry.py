"""Squares, the ways that pieces go, and AlphaZero's numbers for moves.

Square `8 * rank + file` is one bit. All is seen by the mover, whose first rank is rank 0, so
Black's board is flipped top to bottom. Action `64 * plane + origin` has one of 73 planes: 56 for
eight rays by seven distances, 8 for a knight's leaps, and 9 for promotions to less than a queen.
"""

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
LETTERS = "PNBRQK"

NORTH, NORTHEAST, EAST, WEST, NORTHWEST = 0, 1, 2, 6, 7
FIRST_LEAP, FIRST_PROMOTION, WAYS = 8, 16, 25
STEPS = [8, 9, 1, -7, -8, -9, -1, 7, 17, 10, -6, -15, -17, -10, 6, 15, *[7, 8, 9] * 3]
"""By way. Rays run clockwise from north, so `way ^ 4` is the way back."""
REACHES = [step * distance for step in STEPS[:8] for distance in range(1, 8)] + STEPS[8:]
"""By plane."""
ACTIONS = 64 * len(REACHES)

FIRST_RANK, THIRD_RANK, LAST_RANK = 0xFF, 0xFF << 16, 0xFF << 56
DARK = 0xAA55AA55AA55AA55


def landings(step: int) -> int:
    """The squares that a step can end on without leaving the board."""
    origins = (s for s in range(64) if 0 <= s + step < 64 and abs((s + step) % 8 - s % 8) <= 2)
    return sum(1 << origin + step for origin in origins)


def rotated(bits: int, step: int) -> int:
    """A shift either way. What wraps round must be masked off."""
    return bits << (step & 63) | bits >> (-step & 63)


def flipped(bits: int) -> int:
    """As the other seat sees them."""
    bits = bits >> 8 & 0x00FF00FF00FF00FF | (bits & 0x00FF00FF00FF00FF) << 8
    bits = bits >> 16 & 0x0000FFFF0000FFFF | (bits & 0x0000FFFF0000FFFF) << 16
    return bits >> 32 | (bits & 0xFFFFFFFF) << 32


def plane_of(way: int, distance: int) -> int:
    return 7 * way + distance - 1 if way < FIRST_LEAP else 48 + way


def promotion(action: int) -> int:
    """What a pawn becomes, if this action takes it to the last rank."""
    plane = action >> 6
    return QUEEN if plane < 64 else KNIGHT + (plane - 64) // 3


def squares(action: int, seat: int = 0) -> tuple[int, int]:
    """Where the seat's move starts and ends, as White sees it."""
    origin = action & 63
    return origin ^ 56 * seat, origin + REACHES[action >> 6] ^ 56 * seat


def action_of(origin: int, target: int, becomes: int, seat: int) -> int:
    """The inverse of `squares` and `promotion`, for a move that some piece could make."""
    origin, target = origin ^ 56 * seat, target ^ 56 * seat
    files, ranks = abs(target % 8 - origin % 8), abs(target // 8 - origin // 8)
    reach, distance = target - origin, max(files, ranks)
    if becomes != QUEEN:
        way = STEPS.index(reach, FIRST_PROMOTION + 3 * (becomes - KNIGHT))
    elif files * ranks == 2:
        way = STEPS.index(reach, FIRST_LEAP)
    else:
        way = STEPS.index(reach // distance)
    return 64 * plane_of(way, distance) + origin
