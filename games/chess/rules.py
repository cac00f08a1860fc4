"""Playing a move, the ends of the game, and what a net sees."""

from typing import Annotated

from arena.games import centipawns
from arena.games.board import diagram
from arena.games.chess import evaluation, spelling
from arena.games.chess.geometry import (
    BISHOP,
    DARK,
    FIRST_RANK,
    KING,
    KNIGHT,
    LAST_RANK,
    LETTERS,
    PAWN,
    QUEEN,
    ROOK,
    flipped,
    promotion,
)
from arena.games.chess.movement import Men, Movement
from arena.games.game import OVER, Buffer, compiled
from arena.games.jit.bits import Bits, lowest
from arena.games.specs import Option

START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
CHECKMATE, STALEMATE, DEAD, REPETITION, FIFTY_MOVES = range(1, 6)
_ENDINGS = (
    "", "checkmate", "stalemate", "insufficient material", "threefold repetition",
    "the fifty-move rule",
)  # fmt: skip
_QUIET_PLIES = 100
_KEPT = 7
"""Bitboards for each position in `Men.past`."""


@compiled
class Chess(Movement):
    """Chess. Seat 0 is White; moves are written in SAN, and read in UCI too."""

    max_plies = 4000
    opening_plies = 4
    annotated = True

    def __init__(
        self,
        *,
        fen: Annotated[str, Option("The position to start from")] = START,
        history: Annotated[int, Option("Positions in an observation", 1, 8)] = 8,
    ) -> None:
        super().__init__()
        self.fen, self.history = fen, history
        self.observation_shape = (14 * history + 7, 8, 8)
        self._first = self.set_up(fen)

    def start(self) -> Men:
        return self.copy(self._first)

    def set_up(self, text: str) -> Men:
        from arena.games.chess import bridge

        state = bridge.men_of(bridge.read_fen(text))
        state.past, state.past_repeats = [0] * _KEPT * self.history, [0] * self.history
        state.keys, state.quiet = [0] * (_QUIET_PLIES + 1), min(state.quiet, _QUIET_PLIES)
        self.settle(state)
        # Arithmetic gives plain integers, and the first state must say what is a bitboard.
        state.passant, state.danger = Bits(state.passant), Bits(state.danger)
        state.targets[:], state.past[:] = map(Bits, state.targets), map(Bits, state.past)
        return state

    def plies_before(self, start: str) -> int:
        return (self.set_up(start) if start else self._first).plies

    def copy(self, state: Men) -> Men:
        return Men(**{k: v[:] if type(v) is list else v for k, v in vars(state).items()})  # type: ignore[arg-type]

    def player(self, state: Men) -> int:
        return OVER if state.ending else state.plies & 1

    def apply(self, state: Men, action: int) -> None:
        reach, origin = self.reaches[action >> 6], self.one << (action & 63)
        target, kind = self.one << (action & 63) + reach, self.kind_on(state, origin)
        taken = target >> 8 if kind == PAWN and target & state.passant else target & state.theirs
        becomes = promotion(action) if kind == PAWN and target & LAST_RANK else kind
        mine, spent = state.mine ^ origin | target, origin | target
        if kind == KING:
            spent |= FIRST_RANK
            if abs(reach) == 2:
                rook = 0b1010_0000 if reach > 0 else 0b0000_1001
                state.pieces[ROOK] ^= rook
                mine ^= rook
        for each in range(KING + 1):
            state.pieces[each] = flipped(state.pieces[each] & ~(origin | taken))
        state.pieces[becomes] |= flipped(target)
        state.mine, state.theirs = flipped(state.theirs & ~taken), flipped(mine)
        state.castling = flipped(state.castling & ~spent)
        state.passant = flipped(target >> 8) if kind == PAWN and reach == 16 else 0
        state.quiet = 0 if kind == PAWN or taken else min(state.quiet + 1, _QUIET_PLIES)
        state.plies += 1
        self.settle(state)

    def settle(self, state: Men) -> None:
        """Work out all that follows from a new position."""
        self.find_moves(state)
        turn, key = state.plies % self.history, state.castling | state.passant
        for i in range(_KEPT):
            bits = state.past[_KEPT * turn + i] = state.mine if i > KING else state.pieces[i]
            key = (key * 0x2545F4914F6CDD1D & self.board) + bits & self.board
            key ^= key >> 29
        state.keys[state.quiet] = int(key * 0x2545F4914F6CDD1D >> 2 & self.board >> 2)
        state.repeats = 0
        for earlier in range(state.quiet & 1, state.quiet - 3, 2):
            state.repeats += state.keys[earlier] == state.keys[state.quiet]
        state.past_repeats[turn] = state.repeats
        state.ending = self.verdict(state)

    def verdict(self, state: Men) -> int:
        """Draws that a player could claim end the game at once, as they do between engines."""
        pieces = state.pieces
        if state.count == 0:
            return CHECKMATE if state.danger & pieces[KING] & state.mine else STALEMATE
        if not pieces[PAWN] | pieces[ROOK] | pieces[QUEEN]:
            minors = pieces[KNIGHT] | pieces[BISHOP]
            is_one_colour = minors & DARK == 0 or minors & DARK == minors
            if minors.bit_count() <= 1 or (is_one_colour and not pieces[KNIGHT]):
                return DEAD
        return REPETITION if state.repeats >= 2 else FIFTY_MOVES * (state.quiet == _QUIET_PLIES)

    def returns(self, state: Men, seat: int) -> float:
        return 0.0 if state.ending != CHECKMATE else -1.0 if seat == state.plies & 1 else 1.0

    def can_win(self, state: Men, seat: int) -> bool:
        from arena.games.chess import bridge

        return bridge.may_mate(bridge.board_of(state), seat == 0)

    def key(self, state: Men) -> int:
        """Without the way here, so that searches find transpositions, until that starts to tell."""
        late = max(0, state.quiet - _QUIET_PLIES + 20)
        return state.keys[state.quiet] ^ (8 * late + 2 * state.repeats + (state.plies & 1))

    def heuristic(self, state: Men, seat: int) -> float:
        value = centipawns.value_of(evaluation.lead(self, state))
        return value if seat == state.plies & 1 else -value

    def observe(self, state: Men, seat: int, out: Buffer) -> None:
        """AlphaZero's planes, the newest position first, with the seat's first rank as row 0."""
        for age in range(min(self.history, state.plies + 1)):
            turn, is_turned = (state.plies - age) % self.history, (state.plies - age ^ seat) & 1
            movers = state.past[_KEPT * turn + KING + 1]
            for kind in range(KING + 1):
                bits = state.past[_KEPT * turn + kind]
                while bits:
                    square = lowest(bits)
                    is_foreign = (movers >> square & 1 == 0) != (is_turned == 1)
                    out[64 * (14 * age + 6 * is_foreign + kind) + (square ^ 56 * is_turned)] = 1
                    bits &= bits - 1
            for times in range(min(state.past_repeats[turn], 2)):
                _fill(out, 14 * age + 12 + times, 1)
        rights = state.castling if seat == state.plies & 1 else flipped(state.castling)
        plane = 14 * self.history
        _fill(out, plane, seat)
        _fill(out, plane + 1, state.plies // 2 + 1)
        for i, corner in enumerate((7, 0, 63, 56)):
            _fill(out, plane + 2 + i, int(rights >> corner & 1))
        _fill(out, plane + 6, state.quiet)

    def spelling(self, state: Men, action: int) -> int:
        return spelling.spelling(self, state, action)

    def spelled(self, code: int) -> str:
        return spelling.spelled(code)

    def move_text(self, state: Men, action: int) -> str:
        return self.spelled(self.spelling(state, action))

    def meanings(self, state: Men, text: str) -> list[int] | None:
        from arena.games.chess import bridge

        return bridge.meanings(bridge.board_of(state), text)

    def ending(self, state: Men) -> str:
        return _ENDINGS[state.ending]

    def marks(self, state: Men) -> list[str]:
        """A string a rank, from the eighth, with White's pieces in capitals."""
        marks, seat = ["."] * 64, state.plies & 1
        for square in range(64):
            if (state.mine | state.theirs) >> square & 1:
                letter = LETTERS[self.kind_on(state, 1 << square)]
                is_white = state.mine >> square & 1 != seat
                marks[square ^ 56 * seat] = letter if is_white else letter.lower()
        return ["".join(marks[rank : rank + 8]) for rank in range(56, -1, -8)]

    def text(self, state: Men, seat: int) -> str:
        return diagram.lettered(self.marks(state), upward=True)


def _fill(out: Buffer, plane: int, value: int) -> None:
    for i in range(64 * plane, 64 * (plane + 1) if value else 0):
        out[i] = value
