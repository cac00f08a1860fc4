"""Games that each need one variant of the search."""

from types import SimpleNamespace

import arena
from arena import OVER


class Puzzle(arena.Game):
    seats, actions, return_range = 1, 2, (0, 2)

    def start(self):
        return SimpleNamespace(place=0, lost=0, steps=0, key=0, prize=0.0)

    def player(self, state):
        return OVER if state.prize else 0

    def allows(self, state, action):
        return True

    def returns(self, state, seat):
        return state.prize


class Chain(Puzzle):
    """One of two moves leads on, thirty times. The other leads to a small maze."""

    def apply(self, state, action):
        if state.lost or action != state.place * 7 % 3 % 2:
            state.lost += 1
        else:
            state.place += 1
        state.prize = 1.0 if state.place == 30 else 0.01 * (state.lost == 2)


class Loop(Puzzle):
    """The same chain, but the wrong move leads back to the start."""

    observation_shape, max_plies = (1,), 60

    def apply(self, state, action):
        state.place = state.place + 1 if action == state.place * 7 % 3 % 2 else 0
        state.prize = float(state.place == 30)

    def observe(self, state, seat, out):
        out[0] = state.place


class KeyAndDoor(Puzzle):
    """The key lies twelve steps to the left, and the door twelve to the right."""

    macros, max_plies = 2, 40

    def apply(self, state, action):
        state.place += 2 * action - 1
        state.key |= state.place == -12
        state.prize = float(state.key and state.place == 12)

    def macro(self, state, index, step):
        goal = (-12, 12)[index]
        return -1 if state.place == goal else int(state.place < goal)

    def action_name(self, action):
        return ("left", "right")[action]


class Lock(Puzzle):
    """Twelve dials of ten digits, all of which must be right. The heuristic hears each click."""

    actions = 10

    def apply(self, state, action):
        state.lost += action != state.place * 3 % 10
        state.place += 1
        state.prize = 0.0 if state.place < 12 else 0.01 if state.lost else 1.0

    def heuristic(self, state, seat):
        return 0.0 if state.lost else 0.5 + state.place / 30


class Basket(Puzzle):
    """Twenty of sixty fruit are taken in any order, and only the first six are ripe."""

    actions, return_range = 60, (0, 7)

    def allows(self, state, action):
        return not state.key >> action & 1

    def apply(self, state, action):
        state.key |= 1 << action
        state.prize = (state.key.bit_count() == 20) * (0.01 + (state.key & 63).bit_count())


class Mirage(Puzzle):
    """The heuristic likes the first door, and sees its mistake a step behind it. Nothing pays."""

    actions, return_range = 3, (-1, 1)

    def player(self, state):
        return OVER if state.steps == 40 else 0

    def apply(self, state, action):
        state.place, state.steps = state.place if state.steps else action, state.steps + 1

    def heuristic(self, state, seat):
        return (0.9 if state.steps == 1 else -0.9, 0.5, 0.0)[state.place]


class Crowd(arena.Game):
    """Eight partners each add 0 or 1, after which the last few add much noise."""

    seats, teams, actions, return_range, chance = 8, (0,) * 8, 2, (0, 200), True

    def start(self):
        return SimpleNamespace(plies=0, total=0)

    def player(self, state):
        return state.plies if state.plies < 8 else arena.CHANCE if state.plies < 12 else OVER

    def allows(self, state, action):
        return True

    def apply(self, state, action):
        state.total += action * (1 if state.plies < 8 else 40)
        state.plies += 1

    def returns(self, state, seat):
        return state.total


class Trap(arena.Game):
    """After the first move 0, random play wins nine times in ten, yet the second seat can force a
    win with 3, any reply, and 5. After any other first move the game is drawn.
    """

    actions = 10

    def start(self):
        return SimpleNamespace(moves=[])

    def player(self, state):
        return OVER if self.is_sprung(state) or len(state.moves) == 12 else len(state.moves) % 2

    def is_sprung(self, state):
        return len(state.moves) == 4 and (state.moves[0], *state.moves[1::2]) == (0, 3, 5)

    def allows(self, state, action):
        return True

    def apply(self, state, action):
        state.moves.append(action)

    def returns(self, state, seat):
        is_won = len(state.moves) == 12 and state.moves[0] == 0 and sum(state.moves) % 10 > 0
        return (-1 if self.is_sprung(state) else int(is_won)) * (1 - 2 * seat)
