"""Games whose observation leaves something out, or whose `conceal` leaves something in."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import arena


class Parity(arena.Game):
    """Take one to three of the stones; an even pile wins. Nobody is shown the piles."""

    actions, observation_shape = 3, (1,)

    def __init__(self, stones=9):
        self.stones = stones

    def start(self):
        return SimpleNamespace(left=self.stones, turn=0, piles=[0, 0])

    def player(self, state):
        return state.turn if state.left else arena.OVER

    def allows(self, state, action):
        return action < state.left

    def apply(self, state, action):
        state.left -= action + 1
        state.piles[state.turn] += action + 1
        state.turn = 1 - state.turn

    def returns(self, state, seat):
        return 0 if state.left else 1 - 2 * (state.piles[seat] % 2)

    def observe(self, state, seat, out):
        out[0] = state.left


class Orchard(arena.Game):
    """Pick a fruit, or walk on to where three plies bring ten. `closes` is an unseen clock."""

    actions, seats, observation_shape, return_range = 2, 1, (1,), (0, 10**6)

    def __init__(self, limit=10_000, closes=0):
        self.max_plies, self.closes = limit, closes

    def start(self):
        return SimpleNamespace(place=0, fruit=0, plies=0)

    def player(self, state):
        return arena.OVER if state.plies == self.closes > 0 else 0

    def allows(self, state, action):
        return True

    def apply(self, state, action):
        state.fruit += 1 if action == 0 else 10 * (state.place == 2)
        state.place, state.plies = action * (state.place + 1) % 3, state.plies + 1

    def returns(self, state, seat):
        return state.fruit

    def observe(self, state, seat, out):
        out[0] = state.place


class Password(arena.Game):
    """Only one word of twelve letters pays, and the observation shows just its length."""

    actions, seats, observation_shape, return_range = 3, 1, (1,), (0, 1)

    def start(self):
        return SimpleNamespace(length=0, is_right=True)

    def player(self, state):
        return 0 if state.length < 12 else arena.OVER

    def allows(self, state, action):
        return True

    def apply(self, state, action):
        state.is_right &= action == 1 + state.length % 2
        state.length += 1

    def returns(self, state, seat):
        return int(state.length == 12 and state.is_right)

    def observe(self, state, seat, out):
        out[0] = state.length


@arena.compiled
class Gauge(arena.Game):
    """It shows whatever number it is set to."""

    actions, observation_shape = 1, (1,)

    def start(self):
        return SimpleNamespace(number=0.0)

    def player(self, state):
        return 0

    def allows(self, state, action):
        return True

    def apply(self, state, action):
        state.number -= 1.5

    def returns(self, state, seat):
        return 0.0

    def observe(self, state, seat, out):
        out[0] = state.number


@arena.compiled
class BlankGauge(Gauge):
    observation_shape, observe = (0,), arena.Game.observe


@dataclass(slots=True)
class Deal:
    hands: list = field(default_factory=list)
    notes: dict = field(default_factory=dict)
    guesses: list = field(default_factory=list)


class Guess(arena.Game):
    """Each of two seats is dealt one of five cards, and guesses the other's in secret."""

    actions, chance, hidden, observation_shape = 5, True, True, (5,)

    def __init__(self, forgets=""):
        self.forgets = forgets

    def start(self):
        return Deal()

    def player(self, state):
        if len(state.hands) < 2:
            return arena.CHANCE
        return len(state.guesses) if len(state.guesses) < 2 else arena.OVER

    def allows(self, state, action):
        return len(state.hands) == 2 or action not in state.hands

    def apply(self, state, action):
        (state.hands if len(state.hands) < 2 else state.guesses).append(action)
        state.notes["sum"] = sum(state.hands)

    def returns(self, state, seat):
        return int(len(state.guesses) == 2 and state.guesses[seat] == state.hands[1 - seat])

    def observe(self, state, seat, out):
        out[state.hands[seat]] = 1

    def conceal(self, state, seat):
        state.hands[1 - seat] = -1
        if "notes" not in self.forgets:
            state.notes["sum"] = -1
        if "guesses" not in self.forgets:
            state.guesses = [-1] * len(state.guesses)

    def determinize(self, state, seat, rng):
        own = state.hands[seat]
        if state.notes["sum"] < 0:
            state.notes["sum"] = own + (own + 1 + arena.below(rng, 4)) % 5
        state.hands[1 - seat] = state.notes["sum"] - own
        state.guesses = [arena.below(rng, 5) if guess < 0 else guess for guess in state.guesses]


class BlindGuess(Guess):
    observation_shape, observe = (0,), arena.Game.observe


class Sampler:
    """A bot that says what `view.sample` gives it."""

    def act(self, view):
        raise RuntimeError(f"sampled {view.sample().state}")
