"""Seconds until Pendulum's mean return is -200, beside Stable-Baselines3: [LEARNER...].

Both sides are judged alike, off the clock, every 500 steps: without noise, on the same 20 episodes.
The peer is run with RL Zoo's tuned settings for this game, and again with our sizes and rates.
"""

import sys
import time

import gymnasium
import numpy as np

from timing import apart, learner

GOAL, CHUNK, EPISODES, SEEDS, MOST_STEPS = -200, 500, 20, 3, 100_000


def judged(policy):
    envs = gymnasium.make_vec("Pendulum-v1", EPISODES)
    seen, total = envs.reset(seed=1000)[0], 0.0
    for _ in range(200):
        seen, rewards, *_ = envs.step(policy(seen))
        total += rewards.mean()
    return total


def race(train, policy):
    seconds = 0.0
    for steps in range(CHUNK, MOST_STEPS + 1, CHUNK):
        start = time.perf_counter()
        train(CHUNK)
        seconds += time.perf_counter() - start
        if judged(policy()) >= GOAL:
            return round(seconds, 1), steps
    return np.inf, MOST_STEPS


def ours(kind, seed, options):
    import arena
    from arena.agents.registry import LEARNERS

    pupil = learner("gym/Pendulum-v1", LEARNERS[kind](**options), seed)
    game, blanks = arena.load_game("gym/Pendulum-v1"), np.zeros((EPISODES, 0), np.float32)

    def policy():
        net = pupil.freeze().player(game).net
        return lambda seen: (
            2 * np.tanh(net.evaluate(seen, np.zeros(EPISODES, int), blanks)[0][:, :1])
        )

    return race(pupil.train, policy)


def theirs(kind, seed, is_like_ours):
    import stable_baselines3
    import torch
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.noise import NormalActionNoise

    options = {"learning_rate": 1e-3}
    if kind != "sac":
        noise = NormalActionNoise(np.zeros(1), np.full(1, 0.2 if is_like_ours else 0.1))
        options |= {"action_noise": noise, "gamma": 0.98, "learning_starts": 10_000}
    if is_like_ours:
        torch.set_num_threads(1)
        options |= {"learning_rate": 2e-3, "learning_starts": 1000, "tau": 0.02, "n_steps": 3}
        options |= {"gamma": 0.99, "train_freq": 8, "gradient_steps": 12}
        options |= {"policy_kwargs": {"net_arch": [64, 64]}}
    env = make_vec_env("Pendulum-v1", 8 if is_like_ours else 1, seed)
    model = getattr(stable_baselines3, kind.upper())(
        "MlpPolicy", env, seed=seed, device="cpu", **options
    )
    return race(
        lambda steps: model.learn(steps, reset_num_timesteps=False),
        lambda: lambda seen: model.predict(seen, deterministic=True)[0],
    )


if __name__ == "__main__":
    for kind in sys.argv[1:] or ("ddpg", "td3", "sac"):
        sides = {"ours": (ours, {}), "RL Zoo's": (theirs, False), "like ours": (theirs, True)}
        for name, (side, manner) in sides.items():
            found = [apart(side, kind, seed, manner) for seed in range(SEEDS)]
            print(f"{kind}, {name}: {found}, mean {np.mean(found, axis=0)[0]:.1f} s", flush=True)
