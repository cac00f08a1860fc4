"""Sealed bids for lots. The highest bidder pays the second price."""

from collections import namedtuple
from types import SimpleNamespace

import arena

Lot = namedtuple("Lot", "name value")
LOTS = [Lot("vase", 3), Lot("clock", 5), Lot("painting", 8)]


class Bidder:
    def __init__(self, coins):
        self.coins = coins
        self.won = []

    def worth(self):
        return self.coins + sum(lot.value for lot in self.won)


@arena.compiled
class Auction(arena.Game):
    seats = 3
    simultaneous = True
    observation_shape = (8,)

    def __init__(self, coins=6):
        self.coins = coins
        self.actions = coins + 1
        self.return_range = (-coins, 16)

    def start(self):
        return SimpleNamespace(bidders=[Bidder(self.coins) for _ in range(3)], bids={}, round=0)

    def player(self, state):
        return arena.OVER if state.round == len(LOTS) else len(state.bids)

    def allows(self, state, action):
        return action <= state.bidders[len(state.bids)].coins

    def apply(self, state, action):
        state.bids[len(state.bids)] = action
        if len(state.bids) < self.seats:
            return
        (who, best), (_, second), *_ = sorted(
            state.bids.items(), key=lambda kv: kv[1], reverse=True
        )
        if best > second:
            winner = state.bidders[who]
            winner.coins -= second
            winner.won.append(LOTS[state.round])
        state.bids = {}
        state.round += 1

    def returns(self, state, seat):
        return state.bidders[seat].worth() - self.coins

    def observe(self, state, seat, out):
        for i, bidder in enumerate(state.bidders):
            out[2 * i] = bidder.coins
            out[2 * i + 1] = bidder.worth()
        out[6] = state.round
        out[7] = state.bids.get(seat, -1)
