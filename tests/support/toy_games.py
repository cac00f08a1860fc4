"""Small games, one for each feature of the contract."""

from types import SimpleNamespace

import arena
from arena import CHANCE, OVER


class Race(arena.Game):
    """Add one or two in turn. Whoever reaches the goal wins, with its team."""

    actions = 2

    def __init__(self, seats=2, goal=10, paired=False):
        self.seats, self.goal = seats, goal
        self.teams = tuple(seat % 2 for seat in range(seats)) if paired else ()

    def start(self):
        return SimpleNamespace(total=0, turn=0)

    def player(self, state):
        return OVER if state.total >= self.goal else state.turn

    def allows(self, state, action):
        return True

    def apply(self, state, action):
        state.total += action + 1
        if state.total < self.goal:
            state.turn = (state.turn + 1) % self.seats

    def returns(self, state, seat):
        if state.total < self.goal:
            return 0
        return 1 if self.team_of[seat] == self.team_of[state.turn] else -1


class SeenRace(Race):
    def __init__(self, seats=2, goal=10):
        super().__init__(seats, goal)
        self.observation_shape = (goal + 2,)

    def observe(self, state, seat, out):
        out[state.total] = 1


class Gamble(arena.Game):
    """Alone, bank a sure sum or toss a coin that pays 3 one time in four."""

    seats, actions, chance, return_range = 1, 2, True, (0, 3)

    def __init__(self, sure=1.0):
        self.sure = sure

    def start(self):
        return SimpleNamespace(turn=0, won=0.0)

    def player(self, state):
        return state.turn

    def allows(self, state, action):
        return True

    def probability(self, state, action):
        return 1 if action else 3

    def apply(self, state, action):
        if state.turn == CHANCE:
            state.turn, state.won = OVER, 3.0 * action
        elif action:
            state.turn = CHANCE
        else:
            state.turn, state.won = OVER, self.sure

    def returns(self, state, seat):
        return state.won


class SeenGamble(Gamble):
    observation_shape = (1,)

    def observe(self, state, seat, out):
        out[0] = 1


class Lopsided(SeenRace):
    """Claims that adding one and adding two are alike."""

    def symmetries(self):
        return [arena.Symmetry(list(range(self.observation_size)), [1, 0])]


@arena.compiled
class CompiledGamble(Gamble):
    pass


class Harvest(arena.Game):
    """A team picks one, two or three fruit, four times. Effort is a second objective."""

    actions, objectives, teams, return_range = 3, 2, (0, 0), (0, 12)

    def start(self):
        return SimpleNamespace(picks=0, fruit=0)

    def player(self, state):
        return state.picks % 2 if state.picks < 4 else OVER

    def allows(self, state, action):
        return True

    def apply(self, state, action):
        state.picks, state.fruit = state.picks + 1, state.fruit + action + 1

    def returns(self, state, seat):
        return state.fruit

    def objective(self, state, seat, index):
        return -state.picks if index else state.fruit


class Pennies(arena.Game):
    """Both show a side at once; the first seat wins if they match."""

    actions, simultaneous = 2, True

    def start(self):
        return []

    def player(self, state):
        return len(state) if len(state) < 2 else OVER

    def allows(self, state, action):
        return True

    def apply(self, state, action):
        state.append(action)

    def returns(self, state, seat):
        return 0 if len(state) < 2 else 1 if (state[0] == state[1]) != seat else -1


class Endless(Race):
    max_plies = 30

    def player(self, state):
        return state.turn

    def apply(self, state, action):
        state.turn = 1 - state.turn


class Uncopyable(Race):
    copyable = False

    def copy(self, state):
        raise AssertionError("copied")


class Fusion(arena.Game):
    """Chance hides a coin. Take a sure quarter, or go on to call it for 1 or -1.

    A search that fuses strategies expects to call right in every world, and so goes on.
    """

    seats, actions, chance, hidden, observation_shape = 1, 2, True, True, (1,)

    def start(self):
        return SimpleNamespace(coin=-1, going=False, over=False, won=0.0)

    def player(self, state):
        return OVER if state.over else CHANCE if state.coin < 0 else 0

    def allows(self, state, action):
        return True

    def apply(self, state, action):
        if state.coin < 0:
            state.coin = action
        elif state.going:
            state.over, state.won = True, 1.0 if action == state.coin else -1.0
        elif action:
            state.going = True
        else:
            state.over, state.won = True, 0.25

    def returns(self, state, seat):
        return state.won

    def observe(self, state, seat, out):
        out[0] = state.going


@arena.compiled
class CompiledFusion(Fusion):
    pass


class Hunt(arena.Game):
    """Each picks its own prize, but the hunter's are always above the prey's."""

    actions, return_range, unlike_roles, opening_plies = 3, (-10, 10), True, 0

    def start(self):
        return []

    def player(self, state):
        return len(state) if len(state) < 2 else OVER

    def allows(self, state, action):
        return True

    def apply(self, state, action):
        state.append(action)

    def returns(self, state, seat):
        return state[seat] + (-5 if seat else 5) if len(state) == 2 else 0


def frozen_lake(size="4x4"):
    import gymnasium

    return gymnasium.make("FrozenLake-v1", map_name=size, is_slippery=False)


def zoo_tic_tac_toe():
    import pettingzoo

    return pettingzoo.make("aec", "classic/tictactoe-v3")


def spiel_nim():
    import pyspiel

    return pyspiel.load_game("nim")
