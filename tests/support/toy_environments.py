"""Environments as people write them, each with a habit and a known answer."""

import random

import gymnasium
import numpy as np
import pettingzoo
from gymnasium import spaces, wrappers
from pettingzoo.utils import conversions


class Masked(gymnasium.Env):
    """Three steps, whose actions it tells to `note`."""

    def __init__(self, space, mask, place, note=id):
        self.action_space, self.mask, self.place, self.note = space, mask, place, note
        self.observation_space = spaces.Box(0, 3, (1,), np.float32)
        if place == "observation":
            marks = spaces.MultiBinary(len(mask))
            self.observation_space = spaces.Dict(time=self.observation_space, action_mask=marks)
        if place == "method":
            self.action_masks = lambda: mask

    def reset(self, *, seed=None, options=None):
        self.time = 0
        return self.look()

    def look(self):
        seen = np.array([self.time], np.float32)
        if self.place == "observation":
            return {"time": seen, "action_mask": np.roll(self.mask, self.time)}, {}
        return seen, {"action_mask": self.mask} if self.place == "info" else {}

    def step(self, action):
        self.note(action)
        self.time += 1
        seen, info = self.look()
        return seen, 0.0, self.time == 3, False, info


class Dice(gymnasium.Env):
    """Pays a draw from each generator that people use, and passes its seed to none."""

    action_space, observation_space = spaces.Discrete(50), spaces.Box(0, 1, (1,), np.float32)

    def __init__(self, own=True, torch=False):
        self.bonus, self.own, self.torch = random.random() * own, own, torch
        self.rng, self.legacy = np.random.default_rng(), random.Random()

    def reset(self, *, seed=None, options=None):
        self.left = random.randint(2, 5)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        reward = self.bonus + random.gauss(0, 1) + np.random.normal()
        if self.own:
            reward += self.rng.random() + self.legacy.random() + self.np_random.random()
            reward += self.action_space.sample()
        if self.torch:
            import torch

            reward += torch.rand(1).item()
        self.left -= 1
        return np.zeros(1, np.float32), reward, self.left == 0, False, {}


def normalised():
    env = wrappers.ClipAction(gymnasium.make("Pendulum-v1", max_episode_steps=10))
    return wrappers.NormalizeReward(wrappers.NormalizeObservation(env))


class Corridor(gymnasium.Env):
    """In the manner of 2020. Three steps to the right win, and the clock stops it after six."""

    def __init__(self):
        self.action_space, self.observation_space = spaces.Discrete(2), spaces.Box(0, 3, (1,))

    def reset(self):
        self.state, self.time = [0], 0
        return self.state

    def step(self, action):
        self.state[0] += action
        self.time += 1
        has_won, is_late = self.state[0] == 3, self.time == 6
        info = {"TimeLimit.truncated": is_late and not has_won}
        return self.state, np.array([has_won], float), has_won or is_late, info


class Bids(pettingzoo.AECEnv):
    """Each bid costs 0.01, and the higher of the second bids wins."""

    def __init__(self, habit="none"):
        self.habit, self.possible_agents = habit, ["north", "south"]
        self.action_spaces = dict.fromkeys(self.possible_agents, spaces.Discrete(3))
        self.observation_spaces = dict.fromkeys(self.possible_agents, spaces.Discrete(1))

    def observe(self, agent):
        return 0

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection, self.bids = self.possible_agents[:], "north", []
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0) for _ in "ab")
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in "ab")
        self.infos = {agent: {} for agent in self.agents}

    def step(self, action):
        mover = self.agent_selection
        if self.terminations[mover]:
            return None if self.habit == "lingers" else self._was_dead_step(action)
        if self.habit != "hoards":
            self._cumulative_rewards[mover] = 0
        self.bids.append(action)
        self.rewards = dict.fromkeys(self.agents, 0) | {mover: -0.01}
        if len(self.bids) == 4:
            lead = int(np.sign(self.bids[2] - self.bids[3]))
            books = self._cumulative_rewards if self.habit == "bypasses" else self.rewards
            books["north"] += lead
            books["south"] -= lead
            self.terminations = dict.fromkeys(self.agents, True)
        self._accumulate_rewards()
        self.agent_selection = self.agents[len(self.bids) % 2]
        return None


class Lift(pettingzoo.ParallelEnv):
    """Two lift a crate whose weight only `state()` shows. It never empties `agents`."""

    render_mode = None

    def __init__(self, pay="shared", continuous=False):
        self.pay, self.possible_agents, self.metadata = pay, ["left", "right"], {}
        self.moves = spaces.Box(0, 1, (1,)) if continuous else spaces.Discrete(2)

    def action_space(self, agent):
        return self.moves

    def observation_space(self, agent):
        return spaces.Box(0, 1, (1,))

    def state(self):
        return np.array([100 * self.weight])

    def reset(self, seed=None, options=None):
        self.agents, self.weight = self.possible_agents[:], random.choice([-1, 1])
        return dict.fromkeys(self.agents, np.ones(1)), {agent: {} for agent in self.agents}

    def step(self, actions):
        left, right = (float(np.sum(actions[agent])) for agent in self.agents)
        paid = {
            "shared": [self.weight + left * right / 10] * 2,
            "opposed": [left - right, right - left],
            "drawn": [0.5, 0.5],
        }[self.pay]
        seen, ended, cut, infos = (dict.fromkeys(self.agents, x) for x in (np.ones(1), 1, 0, {}))
        return seen, dict(zip(self.agents, paid, strict=True)), ended, cut, infos


class Hunt(pettingzoo.ParallelEnv):
    """In the manner of 2021, but with masks that its spaces leave out. Action 0 goes home."""

    def __init__(self, pay="catch"):
        self.pay, self.possible_agents = pay, [0, 1, 2]
        self.action_spaces = dict.fromkeys(self.possible_agents, spaces.Discrete(4))
        self.observation_spaces = dict.fromkeys(self.possible_agents, spaces.MultiDiscrete([2, 2]))

    def look(self):
        return {a: {"observation": (1, 0), "action_mask": [1, 1, 0, 1]} for a in self.agents}

    def state(self):
        return np.concatenate([[agent + 1] for agent in self.agents])

    def reset(self):
        self.agents = self.possible_agents[:]
        return self.look()

    def step(self, actions):
        reward = float(self.pay == "survival" or sum(actions.values()) > 4)
        dones = {agent: action == 0 for agent, action in actions.items()}
        answer = self.look(), dict.fromkeys(actions, reward), dones, {}
        self.agents = [agent for agent in self.agents if not dones[agent]]
        return answer


def lift_in_turns():
    return conversions.parallel_to_aec(Lift())


def wrapped_particles(name="simple_spread-v4", kind="parallel"):
    import mpe2  # noqa: F401 - It registers the games.

    env = pettingzoo.make("aec", f"mpe/{name}", max_cycles=3)
    return conversions.aec_to_parallel(env) if kind == "parallel" else env
