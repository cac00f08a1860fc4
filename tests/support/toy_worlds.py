"""Small decision processes from the textbooks, each with a known answer."""

from types import SimpleNamespace

import numpy as np

import arena
from arena import CHANCE, OVER


class Process(arena.Game):
    """Tables by place and action: whether it is legal, its reward, and where it may lead.

    The place after the last ends the game.
    """

    seats, chance, return_range = 1, True, (-np.inf, np.inf)

    def __init__(self, seed=0, max_plies=10_000, can_end=True):
        rng = np.random.default_rng(seed)
        self.allowed = np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1], [1, 0, 1]], bool)
        self.rewards = rng.uniform(-2, 0.5, (4, 3))
        self.leads = rng.dirichlet([1, 1, 1, 1, 0.7], (4, 3))
        self.leads[..., -1] *= can_end
        self.leads /= self.leads.sum(axis=2, keepdims=True)
        self.actions, self.observation_shape, self.max_plies = 5, (4,), max_plies

    def start(self):
        return SimpleNamespace(place=0, chosen=-1, total=0.0)

    def player(self, state):
        return CHANCE if state.chosen >= 0 else OVER if state.place == 4 else 0

    def allows(self, state, action):
        return state.chosen >= 0 or (action < 3 and self.allowed[state.place, action])

    def probability(self, state, action):
        return self.leads[state.place, state.chosen, action]

    def apply(self, state, action):
        if state.chosen >= 0:
            state.place, state.chosen = action, -1
        else:
            state.chosen, state.total = action, state.total + self.rewards[state.place, action]

    def returns(self, state, seat):
        return state.total

    def observe(self, state, seat, out):
        out[state.place] = 1

    def value_iteration(self, discount):
        values = np.zeros((4, 3))
        for _ in range(1000):
            best = np.where(self.allowed, values, -np.inf).max(axis=1)
            values = self.rewards + discount * self.leads[..., :4] @ best
        return values


class MaximisationBias(arena.Game):
    """Sutton and Barto's example 6.7: action 0 ends; 1 leads to many that lose on average."""

    seats, actions, return_range, observation_shape = 1, 10, (-np.inf, np.inf), (2,)

    def start(self):
        return SimpleNamespace(place=0, total=0.0, noise=0.0)

    def seed(self, state, seed):
        state.noise = np.random.default_rng(seed).normal()

    def player(self, state):
        return OVER if state.place == 2 else 0

    def allows(self, state, action):
        return state.place == 1 or action < 2

    def apply(self, state, action):
        state.total = state.noise - 0.1 if state.place == 1 else 0.0
        state.place = 1 if state.place == 0 and action == 1 else 2

    def returns(self, state, seat):
        return state.total

    def observe(self, state, seat, out):
        out[state.place] = 1


class TMaze(arena.Game):
    """A sign at the start of a corridor says which way to turn at its end."""

    seats, actions, chance, hidden, return_range = 1, 2, True, True, (0, 1)
    observation_shape = (4,)

    def __init__(self, length=6):
        self.length = length

    def start(self):
        return SimpleNamespace(sign=-1, place=0, won=False)

    def player(self, state):
        return CHANCE if state.sign < 0 else OVER if state.place > self.length else 0

    def allows(self, state, action):
        return action == 0 or state.sign < 0 or state.place == self.length

    def apply(self, state, action):
        if state.sign < 0:
            state.sign = action
        else:
            state.won = state.place == self.length and action == state.sign
            state.place += 1

    def returns(self, state, seat):
        return float(state.won)

    def observe(self, state, seat, out):
        out[state.sign if state.place == 0 else 2 + (state.place == self.length)] = 1


def poisoned(what="reward", after=300):
    import gymnasium

    class Poisoned(gymnasium.Wrapper):
        steps = 0

        def step(self, action):
            seen, reward, *rest = self.env.step(action)
            self.steps += 1
            if self.steps > after:
                return (seen, np.nan, *rest) if what == "reward" else (seen * np.nan, 1, *rest)
            return seen, reward, *rest

    return Poisoned(gymnasium.make("CartPole-v1"))


class TwoHalves(arena.Game):
    """From Kuba et al. (2022): a team is paid only if its halves choose 0 and 1, or 1 and 0."""

    seats, actions, simultaneous, teams = 4, 2, True, (0, 0, 0, 0)
    return_range, observation_shape = (0, 1), (1,)

    def start(self):
        return SimpleNamespace(chosen=[])

    def player(self, state):
        return OVER if len(state.chosen) == 4 else len(state.chosen)

    def allows(self, state, action):
        return True

    def apply(self, state, action):
        state.chosen.append(action)

    def returns(self, state, seat):
        return float(state.chosen in ([0, 0, 1, 1], [1, 1, 0, 0]))

    def observe(self, state, seat, out):
        out[0] = 1


class Commons(TwoHalves):
    """Action 1 gives a seat 1 and costs each of its three partners 1."""

    return_range = (-3, 1)

    def returns(self, state, seat):
        return 2.0 * state.chosen[seat] - sum(state.chosen) if len(state.chosen) == 4 else 0.0


def dials():
    """Two seats with unlike spaces set their dials to what they see. The first leaves early."""
    import pettingzoo
    from gymnasium import spaces

    class Dials(pettingzoo.ParallelEnv):
        possible_agents = ("short", "long")

        def observation_space(self, agent):
            target = spaces.Box(-1, 1, (1,), np.float32)
            return target if agent == "short" else spaces.Dict(a=target, b=spaces.Discrete(2))

        def action_space(self, agent):
            return spaces.Box(*((-2, 2, (1,)) if agent == "short" else (0, 10, (2,))), np.float32)

        def reset(self, seed=None, options=None):
            self.agents, self.rng, self.steps = ["short", "long"], np.random.default_rng(seed), 0
            return self.look(), {}

        def look(self):
            self.target, self.flag = self.rng.uniform(-1, 1, 1).astype("f4"), self.rng.integers(2)
            return {"short": self.target, "long": {"a": self.target, "b": self.flag}}

        def step(self, actions):
            assert all(self.action_space(agent).contains(actions[agent]) for agent in self.agents)
            goals = {"short": self.target, "long": [5 + 3 * self.target[0], 3 + 4 * self.flag]}
            rewards = {agent: -np.abs(actions[agent] - goals[agent]).sum() for agent in actions}
            self.steps += 1
            self.agents = ["short", "long"][(self.steps >= 2) + (self.steps >= 4) :]
            ended = {agent: agent not in self.agents for agent in actions}
            return self.look(), rewards, ended, dict.fromkeys(actions, False), {}

    return Dials()
