"""Games of cards and dice. They read only the seat's own part of a state, and what is public."""

from collections.abc import Sequence

from arena.games.cards import hearts as hearts_rules
from arena.games.cards.goofspiel import NO_CARD, Goofspiel
from arena.games.cards.hearts import Hearts
from arena.games.cards.liars_dice import LiarsDice
from arena.games.cards.poker import Poker
from arena.games.game import OVER
from arena.games.scenes.canvas import (
    BLACK,
    BLUE,
    FAINT,
    GREY,
    SLATE,
    WHITE,
    YELLOW,
    Canvas,
    Look,
    shortened,
)

_SUITS = dict(zip("CDHS", "♣♦♥♠", strict=True))
_CARD_RED, _DIMMED, _BACK, _FRESH = "#c62828", "#a9abb0", "#27478f", "#ffe9a3"
_PIPS = ("", "4", "26", "246", "0268", "02468", "023568")
_MIDDLE = 25


def _card(
    canvas: Canvas, x: int, y: int, name: str | None, look: Look, *,
    width: int = 5, paper: str = WHITE, spot: int | None = None,
) -> None:  # fmt: skip
    """Three rows. `name` is a rank and perhaps a suit's letter; None is a card face down."""
    suit = _SUITS.get((name or " ")[-1].upper(), "")
    rank = (name or "")[: -1 if suit else None]
    ink = _CARD_RED if suit in ("♦", "♥") else BLACK
    if not look.colour:
        face = "#" * (width - 2) if name is None else (rank + suit).center(width - 2)
        lid = "─" * (width - 2)
        canvas.put(x, y, f"┌{lid}┐\n│{face}│\n└{lid}┘", None, None, spot)
    elif name is None:
        canvas.put(x, y, "\n".join(["░" * (width - 1)] * 3), BLUE, _BACK)
    else:
        inside = width - 1
        lines = [rank.ljust(inside), suit.center(inside), rank.rjust(inside)]
        for row in range(3):
            line = lines[row] if suit else (rank * (row == 1)).center(inside)
            canvas.put(x, y + row, line, ink, paper, spot)


def _held(bits: int) -> list[int]:
    return [card for card in range(bits.bit_length()) if bits >> card & 1]


def _points(count: int) -> str:
    return f"{count} point{'s' * (count != 1)}"


def hearts(game: Hearts, look: Look) -> Canvas:
    """The seat is at the bottom, and play goes clockwise."""
    canvas, outlook = Canvas(), look.outlook
    state, seat = outlook.state, outlook.seat
    is_passing = state.phase == hearts_rules.PASSING
    labels = (_MIDDLE, 11), (7, 4), (_MIDDLE, 0), (44, 4)
    for place, (x, y) in enumerate(labels):
        each = (seat + place) % 4
        ink = YELLOW if each == outlook.mover and not is_passing else None
        name, points = shortened(look.names[each], 14), _points(state.points[each])
        if place % 2:
            canvas.centre(x, y, name, ink)
            canvas.centre(x, y + 1, points, GREY)
        else:
            canvas.centre(x, y, f"{name}, {points}", ink)

    if is_passing:
        aside = _held(state.passed[seat])
        way = hearts_rules.DIRECTIONS[state.direction]
        canvas.centre(_MIDDLE, 3, f"Pass three {way}", YELLOW)
        for i, card in enumerate(aside):
            _card(canvas, _MIDDLE - 7 + 5 * i, 5, game.action_name(card), look)
    elif state.gone:
        # A finished trick stays until the next is led.
        trick = outlook.moves[-(state.trick.bit_count() or 4) :]
        for move in trick:
            x, y = ((23, 7), (16, 4), (23, 1), (30, 4))[(move.mover - seat) % 4]
            paper = (_FRESH if move is trick[-1] else WHITE) if state.trick else _DIMMED
            _card(canvas, x, y, move.text, look, paper=paper)
        if not state.trick:
            canvas.centre(_MIDDLE, 10, f"Taken by {shortened(look.names[state.winner], 20)}", GREY)

    hand = sorted(_held(state.hands[seat]), key=lambda card: ("0132"[card % 4], card))
    received = 0 if state.played[seat] else game.received(state, seat)
    for i, card in enumerate(hand):
        is_offered = card in look.offered
        paper = _FRESH if received >> card & 1 else WHITE
        paper = _DIMMED if look.offered and not is_offered else paper
        x, y = _MIDDLE + 1 - 2 * len(hand) + 4 * i, 14 - is_offered
        _card(canvas, x, y, game.action_name(card), look, width=4, paper=paper, spot=card)
    canvas.put(2 * _MIDDLE + 1, 16, " ")  # So that nothing shifts as the hand shrinks.
    return canvas


def poker(game: Poker, look: Look) -> Canvas:
    canvas, outlook = Canvas(), look.outlook
    state, seat = outlook.state, outlook.seat
    is_showdown = outlook.mover == OVER and state.folded < 0
    for each, y in ((1 - seat, 0), (seat, 8)):
        is_shown = (each == seat or is_showdown) and state.cards[each] >= 0
        _card(canvas, 0, y, game.card_names[state.cards[each]] if is_shown else None, look, width=6)
        canvas.put(8, y, shortened(look.names[each], 28))
        canvas.put(8, y + 1, f"{'●' * state.stakes[each]} {state.stakes[each]}", YELLOW)
        if bets := [move.text for move in outlook.moves if move.mover == each]:
            canvas.put(8, y + 2, f"Last: {bets[-1]}", GREY)
    canvas.put(8, 5, f"Pot: {sum(state.stakes)}".ljust(28), YELLOW)
    if game.places > 4:
        public = state.cards[2]
        _card(canvas, 0, 4, game.card_names[public] if public >= 0 else None, look, width=6)
    return canvas


def _dice(canvas: Canvas, y: int, faces: Sequence[int | None], look: Look) -> None:
    for i, face in enumerate(faces):
        marks = ["●" if face and str(pip) in _PIPS[face] else " " for pip in range(9)]
        marks[4] = marks[4] if face else "?"
        rows = (" ".join(marks[start : start + 3]) for start in (0, 3, 6))
        text = "\n".join(f" {row} " if look.colour else f"|{row}|" for row in rows)
        canvas.put(9 * i, y, text, *((BLACK, WHITE) if face else (GREY, SLATE)))


def liars_dice(game: LiarsDice, look: Look) -> Canvas:
    canvas, outlook = Canvas(), look.outlook
    state, seat = outlook.state, outlook.seat
    for each, name_y, dice_y in ((1 - seat, 0, 1), (seat, 10, 7)):
        counts = state.faces[each * game.faces :][: game.faces]
        faces = [face + 1 for face, count in enumerate(counts) for _ in range(count)]
        is_shown = each == seat or outlook.mover == OVER  # A challenge lifts both cups.
        _dice(canvas, dice_y, faces if is_shown else [None] * game.dice, look)
        canvas.put(0, name_y, shortened(look.names[each], 40))
    quantity, face = divmod(state.last, game.faces)
    bid = f"Bid: at least {quantity + 1} of face {face + 1}" if state.last >= 0 else "No bid yet"
    canvas.put(0, 5, bid, YELLOW)
    canvas.put(len(bid) + 2, 5, f"({game.faces} is wild)", GREY)
    return canvas


def goofspiel(game: Goofspiel, look: Look) -> Canvas:
    canvas, outlook = Canvas(), look.outlook
    state, seat, across = outlook.state, outlook.seat, max(4, look.width // 4)

    def numbers(y: int, title: str, bits: int) -> int:
        canvas.put(0, y, title, GREY)
        for card in range(game.actions):
            row, column = divmod(card, (look.width - 8) // 3)
            text, ink = (f"{card + 1:2}", None) if bits >> card & 1 else (" ·", FAINT)
            canvas.put(8 + 3 * column, y + row, text, ink)
        return canvas.height

    canvas.put(0, 0, f"{shortened(look.names[1 - seat], 28)}, {_points(state.points[1 - seat])}")
    y = numbers(numbers(1, "Holds", state.hands[1 - seat]), "Prizes", state.prizes) + 1
    if state.prize != NO_CARD:
        canvas.put(0, y + 1, "Prize", YELLOW)
        _card(canvas, 8, y, str(state.prize + 1), look, width=7, paper=YELLOW)
    if settled := len(outlook.moves) // 3 * 3:  # A prize and two bids make a round.
        prize, *bids = (move.text for move in outlook.moves[settled - 3 : settled])
        canvas.put(17, y + 1, f"For the {prize}: {bids[seat]} against {bids[1 - seat]}", GREY)
    canvas.put(0, y + 4, f"{shortened(look.names[seat], 28)}, {_points(state.points[seat])}")
    for card in _held(state.hands[seat]):
        row, column = divmod(card, across)
        paper = WHITE if card in look.offered else _DIMMED
        _card(
            canvas,
            4 * column,
            y + 5 + 4 * row,
            str(card + 1),
            look,
            width=4,
            paper=paper,
            spot=card,
        )
    canvas.put(4 * min(across, game.actions) - 1, y + 7, " ")  # So that nothing shifts.
    return canvas
