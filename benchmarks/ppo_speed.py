"""Steps a second of the on-policy learners while they learn, on all cores: [SECONDS].

On spread, beside mpe2 playing at random with no learning. On Gymnasium's games, `ppo` beside
Stable-Baselines3's with the same nets, environments, rollout, batch and epochs. The peer is timed
with its environments in one process and in one each, and the better figure counts.
"""

import sys

from timing import apart, learner, rate

ENVS, WIDTH = 8, 64
CASES = [("CartPole-v1", 256, 64, 10), ("Pendulum-v1", 256, 64, 10), ("CartPole-v1", 256, 512, 4)]
"""The game, rollout, batch and epochs. The first two have the peer's default sizes."""


def random_mpe2(seconds):
    import mpe2  # noqa: F401 - It registers the games.
    import numpy as np
    import pettingzoo

    env, rng = pettingzoo.make("parallel", "mpe/simple_spread-v4"), np.random.default_rng(0)

    def play(steps):
        for _ in range(steps // 25):
            env.reset()
            for actions in rng.integers(5, size=(25, 3)).tolist():
                env.step(dict(zip(env.agents, actions, strict=True)))

    return rate(play, 250, seconds)


def ours(kind, spec, seconds, options):
    from arena.agents.registry import LEARNERS

    made = learner(spec, LEARNERS[kind](**options))
    return rate(made.train, made._size, seconds)


def theirs(name, rollout, batch, epochs, is_apart, seconds):
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common import env_util, vec_env

    kind = vec_env.SubprocVecEnv if is_apart else vec_env.DummyVecEnv
    env = env_util.make_vec_env(name, ENVS, vec_env_cls=kind)
    policy = {"net_arch": [WIDTH, WIDTH], "activation_fn": torch.nn.ReLU}
    sizes = {"n_steps": rollout, "batch_size": batch, "n_epochs": epochs}
    model = PPO("MlpPolicy", env, policy_kwargs=policy, device="cpu", **sizes)
    speed = rate(
        lambda steps: model.learn(steps, reset_num_timesteps=False), ENVS * rollout, seconds
    )
    env.close()
    return speed


if __name__ == "__main__":
    seconds = float(sys.argv[1]) if sys.argv[1:] else 6
    print(f"mpe2 at random: {(peer := apart(random_mpe2, seconds)):,.0f}")
    for spec in ("spread", "pettingzoo/mpe/simple_spread-v4"):
        for kind in ("mappo", "happo", "hatrpo") if spec == "spread" else ("mappo",):
            mine = apart(ours, kind, spec, seconds, {})
            print(f"{kind} on {spec}: {mine:,.0f}, {mine / peer:.1f}x", flush=True)
    for name, rollout, batch, epochs in CASES:
        peers = [apart(theirs, name, rollout, batch, epochs, b, seconds) for b in (False, True)]
        sizes = {"lanes": 2, "games": ENVS // 2, "rollout": rollout, "width": WIDTH, "entropy": 0.0}
        mine = apart(
            ours,
            "ppo",
            f"gym/{name}",
            seconds,
            sizes | {"norm": False, "batch": batch, "epochs": epochs},
        )
        print(
            f"{name}, batch {batch}, {epochs} epochs: Stable-Baselines3 {list(map(round, peers))},"
        )
        print(f"  ppo {mine:,.0f}, {mine / max(peers):.2f}x", flush=True)
