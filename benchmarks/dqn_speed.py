"""Steps a second of `dqn` beside Stable-Baselines3's DQN, both learning, on all cores.

The net, batch, updates per step and target period are the same. The peer is timed with one
environment, as is usual, and with as many as we use, and the better figure counts.
Usage: dqn_speed.py [minatar|atari] [SECONDS]
"""

import sys

from timing import apart, learner, rate

GAMES, WARMUP, REPLAY, BATCH = 16, 1024, 50_000, 32
STEPS_AN_UPDATE = {"minatar": 1, "atari": 4}
OUR_GAMES = {
    "minatar": ["arcade/breakout", "gym/MinAtar/Breakout-v0"],
    "atari": ["gym/ALE/Pong-v5"],
}


def ours(kind, spec, seconds):
    from arena.agents.learners.dqn.settings import Dqn

    settings = Dqn(
        preset="nature",
        games=GAMES,
        batch=BATCH,
        reuse=BATCH / STEPS_AN_UPDATE[kind],
        warmup=WARMUP,
        replay=REPLAY,
        target=1000,
        explore=0,
    )
    made = learner(spec, settings)
    return rate(made.train, 4 * made._size, seconds, WARMUP)


def theirs(kind, envs, seconds):
    import gymnasium
    import torch
    from stable_baselines3 import DQN
    from stable_baselines3.common import env_util, torch_layers, vec_env

    class SmallConv(torch_layers.BaseFeaturesExtractor):
        def __init__(self, space):
            super().__init__(space, 128)
            layers = torch.nn.Conv2d(space.shape[2], 16, 3), torch.nn.ReLU(), torch.nn.Flatten()
            self.net = torch.nn.Sequential(*layers, torch.nn.Linear(1024, 128), torch.nn.ReLU())

        def forward(self, pictures):
            return self.net(pictures.permute(0, 3, 1, 2))

    if kind == "minatar":
        import minatar.gym

        minatar.gym.register_envs()
        env = env_util.make_vec_env(lambda: gymnasium.make("MinAtar/Breakout-v0"), envs)
        policy = {"features_extractor_class": SmallConv, "net_arch": []}
    else:
        import ale_py  # noqa: F401 - It registers the games.

        frames = env_util.make_atari_env("ALE/Pong-v5", envs, env_kwargs={"frameskip": 1})
        env, policy = vec_env.VecFrameStack(frames, 4), {}
    every = STEPS_AN_UPDATE[kind]
    model = DQN(
        "CnnPolicy",
        env,
        policy_kwargs=policy,
        buffer_size=REPLAY,
        learning_starts=WARMUP,
        batch_size=BATCH,
        train_freq=max(1, every // envs),
        gradient_steps=max(1, envs // every),
        target_update_interval=1000 * every,
        exploration_initial_eps=0.1,
        exploration_final_eps=0.1,
        device="cpu",
    )
    return rate(lambda steps: model.learn(steps, reset_num_timesteps=False), 128, seconds, WARMUP)


if __name__ == "__main__":
    seconds = float(sys.argv[2]) if sys.argv[2:] else 10
    for kind in sys.argv[1:2] or STEPS_AN_UPDATE:
        peers = {envs: apart(theirs, kind, envs, seconds) for envs in (1, GAMES)}
        print(f"{kind}: Stable-Baselines3", {envs: round(peer) for envs, peer in peers.items()})
        for spec in OUR_GAMES[kind]:
            mine = apart(ours, kind, spec, seconds)
            print(f"{spec}: {mine:,.0f}, {mine / max(peers.values()):.2f}x", flush=True)
