"""Finds all legal moves at once, as a set of target squares for each way that a piece can go.

A way and a target fix a move, since only the nearest piece back along the way can make it.
"""

from dataclasses import dataclass, field

from arena.games.chess import geometry
from arena.games.chess.geometry import (
    BISHOP,
    EAST,
    FIRST_LEAP,
    FIRST_PROMOTION,
    KING,
    KNIGHT,
    LAST_RANK,
    NORTH,
    NORTHEAST,
    NORTHWEST,
    PAWN,
    QUEEN,
    ROOK,
    THIRD_RANK,
    WAYS,
    WEST,
    plane_of,
    rotated,
)
from arena.games.game import Buffer, Game
from arena.games.jit.bits import Bits, lowest, nth_in_word
from arena.games.rng import Rng, below


@dataclass
class Men:
    """Bitboards are as the seat to move sees them."""

    pieces: list[int]
    """By kind, of both seats."""
    mine: int
    theirs: int
    castling: int
    """The rooks that may still castle."""
    passant: int
    """Where a pawn may capture in passing."""
    quiet: int
    """Plies since the last capture or pawn move."""
    plies: int
    """Since the game's start. White moves when it is even."""
    targets: list[int] = field(default_factory=lambda: [0] * WAYS)
    """By way."""
    danger: int = 0
    """What the other seat attacks or defends."""
    past: list[int] = field(default_factory=list)
    """A ring of the latest positions, each as `pieces` and then `mine`."""
    past_repeats: list[int] = field(default_factory=list)
    keys: list[int] = field(default_factory=list)
    """Of the positions that could still be repeated, by `quiet`."""
    count: int = 0
    """Of legal moves."""
    repeats: int = 0
    """How often this position has stood before."""
    ending: int = 0


class Movement(Game[Men]):
    actions = geometry.ACTIONS

    def __init__(self) -> None:
        self.one, self.board = Bits(1), Bits(2**64 - 1)
        self.steps, self.reaches = geometry.STEPS, geometry.REACHES
        self.landings = tuple(
            Bits(geometry.landings(step)) for step in self.steps[:FIRST_PROMOTION]
        )

    def step(self, bits: int, way: int) -> int:
        return rotated(bits, self.steps[way]) & self.landings[way]

    def slide(self, bits: int, empty: int, way: int) -> int:
        """All that these sliders attack along one ray, by Kogge and Stone's doubling."""
        if not bits:
            return bits
        step, free = self.steps[way], empty & self.landings[way]
        bits |= free & rotated(bits, step)
        free &= rotated(free, step)
        bits |= free & rotated(bits, 2 * step)
        free &= rotated(free, 2 * step)
        return self.step(bits | free & rotated(bits, 4 * step), way)

    def sliders(self, state: Men, way: int) -> int:
        return state.pieces[QUEEN] | state.pieces[BISHOP if way & 1 else ROOK]

    def kind_on(self, state: Men, bit: int) -> int:
        kind = PAWN
        for each in range(KNIGHT, KING + 1):
            kind += each * (state.pieces[each] & bit != 0)
        return kind

    def find_moves(self, state: Men) -> None:
        mine, targets = state.mine, state.targets
        empty, king = self.board & ~(mine | state.theirs), state.pieces[KING] & mine
        checks, between = self.find_threats(state, king, empty)
        allowed = self.board & ~mine
        if checks:
            allowed = 0 if checks & checks - 1 else checks | between & empty
        # A pinned piece is free only along the line of its pin.
        free, pawns = mine & ~between, state.pieces[PAWN] & mine
        left = self.step(pawns & (free | targets[NORTHWEST] | targets[NORTHWEST ^ 4]), NORTHWEST)
        right = self.step(pawns & (free | targets[NORTHEAST] | targets[NORTHEAST ^ 4]), NORTHEAST)
        ahead = self.step(pawns & (free | targets[NORTH] | targets[NORTH ^ 4]), NORTH) & empty
        ahead = (ahead | self.step(ahead & THIRD_RANK, NORTH) & empty) & allowed
        left, right = left & state.theirs & allowed, right & state.theirs & allowed
        for line in range(4):
            movers = self.sliders(state, line) & mine & (free | targets[line] | targets[line + 4])
            for way in range(line, FIRST_LEAP, 4):
                escape = self.step(king, way) & ~(mine | state.danger)
                targets[way] = self.slide(movers, empty, way) & allowed | escape
        for way in range(FIRST_LEAP, FIRST_PROMOTION):
            targets[way] = self.step(state.pieces[KNIGHT] & free, way) & allowed
        for way in range(FIRST_PROMOTION, WAYS, 3):
            targets[way], targets[way + 1] = left & LAST_RANK, ahead & LAST_RANK
            targets[way + 2] = right & LAST_RANK
        targets[NORTHWEST] |= left
        targets[NORTH] |= ahead
        targets[NORTHEAST] |= right
        self.find_castling(state)
        if state.passant:
            self.find_passant(state, king, empty, checks)
        state.count = 0
        for way in range(WAYS):
            state.count += targets[way].bit_count()

    def find_threats(self, state: Men, king: int, empty: int) -> tuple[int, int]:
        """The pieces that give check, and what lies between the king and a slider that eyes it.

        This sets `danger`, and leaves each ray's share of the second set in `targets`.
        """
        pawns, knights = state.pieces[PAWN] & state.theirs, state.pieces[KNIGHT] & state.theirs
        danger = self.step(pawns, NORTHEAST ^ 4) | self.step(pawns, NORTHWEST ^ 4)
        checks = (self.step(king, NORTHEAST) | self.step(king, NORTHWEST)) & pawns
        between = king & 0
        for way in range(FIRST_LEAP):
            sliders = self.sliders(state, way) & state.theirs
            rays = self.slide(sliders, empty | king, way ^ 4)
            sight = self.slide(king, empty, way) if sliders else sliders
            state.targets[way] = rays & sight
            between |= rays & sight
            checks |= sight & sliders | self.step(king, FIRST_LEAP + way) & knights
            danger |= rays | self.step(knights, FIRST_LEAP + way)
            danger |= self.step(state.pieces[KING] & state.theirs, way)
        state.danger = danger
        return checks, between

    def find_castling(self, state: Men) -> None:
        """The masks are of the first rank, with a1 lowest."""
        filled = state.mine | state.theirs
        if state.castling & 0b1000_0000 and not filled & 0b0110_0000 | state.danger & 0b0111_0000:
            state.targets[EAST] |= 0b0100_0000
        if state.castling & 0b0000_0001 and not filled & 0b0000_1110 | state.danger & 0b0001_1100:
            state.targets[WEST] |= 0b0000_0100

    def find_passant(self, state: Men, king: int, empty: int, checks: int) -> None:
        """Two pawns leave their squares, so the capture is tried out. A useless right lapses."""
        square, victim = state.passant, state.passant >> 8
        state.passant = 0
        for way in (NORTHEAST, NORTHWEST):
            pawn = self.step(square, way ^ 4) & state.pieces[PAWN] & state.mine
            attackers = checks & (state.pieces[PAWN] | state.pieces[KNIGHT]) & ~victim
            for ray in range(FIRST_LEAP if pawn else 0):
                sight = self.slide(king, empty ^ square ^ victim ^ pawn, ray)
                attackers |= sight & self.sliders(state, ray) & state.theirs
            if pawn and not attackers:
                state.targets[way] |= square
                state.passant = square

    def action_to(self, state: Men, way: int, target: int) -> int:
        origin, distance = target - self.steps[way], 1
        while not state.mine >> origin & 1:
            origin, distance = origin - self.steps[way], distance + 1
        return 64 * plane_of(way, distance) + origin

    def legal(self, state: Men, out: Buffer) -> int:
        count = 0
        for way in range(WAYS):
            targets = state.targets[way]
            while targets:
                out[count] = self.action_to(state, way, lowest(targets))
                targets, count = targets & targets - 1, count + 1
        return count

    def random_action(self, state: Men, rng: Rng) -> int:
        way, skip = 0, below(rng, state.count)
        while skip >= state.targets[way].bit_count():
            way, skip = way + 1, skip - state.targets[way].bit_count()
        return self.action_to(state, way, nth_in_word(state.targets[way], skip))
