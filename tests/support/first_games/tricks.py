"""Three cards each, three suits of four. Follow suit, draw after each trick; most tricks wins."""

from types import SimpleNamespace

import arena


@arena.compiled
class Tricks(arena.Game):
    actions = 12
    chance = True
    hidden = True
    observation_shape = (38,)

    def start(self):
        return SimpleNamespace(
            pile=list(range(12)),
            hands=[[], []],
            played=[],
            lead=None,
            turn=0,
            tricks=[0, 0],
            unknown=0,
        )

    def player(self, s):
        if len(s.played) == 12:
            return arena.OVER
        if s.pile and s.lead is None and any(len(hand) < 3 for hand in s.hands):
            return arena.CHANCE
        return s.turn

    def allows(self, s, card):
        if self.player(s) == arena.CHANCE:
            return card in s.pile
        follow = [c for c in s.hands[s.turn] if s.lead is not None and c // 4 == s.lead // 4]
        return card in (follow if follow and s.pile else s.hands[s.turn])

    def apply(self, s, card):
        if self.player(s) == arena.CHANCE:
            s.pile.remove(card)
            hand = s.hands[0] if len(s.hands[0]) < 3 else s.hands[1]
            hand.append(card)
            hand.sort()
            return
        s.hands[s.turn].remove(card)
        s.played.append(card)
        if s.lead is None:
            s.lead, s.turn = card, 1 - s.turn
        else:
            if not (card // 4 == s.lead // 4 and card > s.lead):
                s.turn = 1 - s.turn
            s.tricks[s.turn] += 1
            s.lead = None

    def returns(self, s, seat):
        return (s.tricks[seat] - s.tricks[1 - seat]) / 6

    def observe(self, s, seat, out):
        for offset, cards in ((0, s.hands[seat]), (12, s.played)):
            for card in cards:
                out[offset + card] = 1
        if s.lead is not None:
            out[24 + s.lead] = 1
        out[36:] = s.tricks

    def conceal(self, s, seat):
        s.unknown = len(s.hands[1 - seat])
        s.pile = sorted(s.pile + s.hands[1 - seat])
        s.hands[1 - seat] = []

    def determinize(self, s, seat, rng):
        s.hands[1 - seat] = sorted(
            s.pile.pop(arena.below(rng, len(s.pile))) for _ in range(s.unknown)
        )
        s.unknown = 0
