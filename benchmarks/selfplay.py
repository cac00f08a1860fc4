"""Self-play simulations a second on Connect Four, beside pgx with mctx, on the same cores.

Both sides have the same net and weights, games at once, and Gumbel search. Needs the `bench` extra.
Argument: cpu (the default) or cuda, for which JAX must be installed with its own CUDA extra.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

DEVICE = sys.argv[1] if sys.argv[1:] else "cpu"
os.environ |= {"JAX_PLATFORMS": DEVICE, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import mctx  # noqa: E402
import numpy as np  # noqa: E402
import pgx  # noqa: E402
import torch  # noqa: E402
from pgx.experimental import auto_reset  # noqa: E402

import arena  # noqa: E402
from arena.agents.learners.alphazero.selfplay import Lane  # noqa: E402
from arena.agents.learners.alphazero.settings import PLIES_A_STEP, AlphaZero  # noqa: E402
from arena.agents.nets.blueprint import survey  # noqa: E402
from arena.agents.nets.policy_value import new_net  # noqa: E402
from arena.games.machine import cores  # noqa: E402

GAME = arena.load_game("connect_four")
SMALL, LARGE = (256, 1024) if DEVICE == "cpu" else (4096, 4096)
CASES = [
    ({"net": "mlp", "width": 128, "blocks": 1}, LARGE, 32),
    ({"net": "mlp", "width": 128, "blocks": 1}, SMALL, 200),
    ({"net": "conv", "width": 32, "blocks": 2}, SMALL, 32),
    ({"net": "conv", "width": 64, "blocks": 3}, SMALL, 32),
]
SECONDS = 5


def twin(net):
    """The net in JAX."""
    weights = {name: jnp.asarray(array) for name, array in net.weights().items()}
    kind = jnp.float32 if DEVICE == "cpu" else jnp.bfloat16

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T.astype(kind) + weights[f"{name}.bias"].astype(kind)

    def convolve(name, x):
        kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0).astype(kind)
        layout = "NHWC", "HWIO", "NHWC"
        summed = jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=layout)
        return summed + weights[f"{name}.bias"].astype(kind)

    def gate(pairs):
        gates, values = jnp.split(pairs, 2, axis=1)
        return jax.nn.relu(gates) * values

    def forward(inputs):
        inputs = inputs.astype(kind)
        if net.plan.kind == "mlp":
            x = gate(linear("body.stem", inputs))
            for i in range(net.plan.blocks):
                x += linear(f"body.narrow.{i}", gate(linear(f"body.widen.{i}", x)))
        else:
            x = jax.nn.relu(convolve("body.stem", inputs[:, net.body.places.cpu().numpy()]))
            for i in range(0, 2 * net.plan.blocks, 2):
                inner = jax.nn.relu(convolve(f"body.layers.{i}", x))
                x = jax.nn.relu(x + convolve(f"body.layers.{i + 1}", inner))
            x = jax.nn.relu(linear("body.squeeze", x)).reshape(len(x), -1)
            x = jax.nn.relu(linear("body.gather", x))
        outputs = linear("head", x).astype(jnp.float32)
        return outputs[:, :7], jnp.tanh(outputs[:, 7])

    probe = np.random.default_rng(0).integers(2, size=(8, 128)).astype(np.float32)
    assert np.allclose(forward(probe)[0], net.evaluate(probe)[:, :7], atol=0.05)
    return forward


def theirs(net, games, sims):
    env, forward, rows = pgx.make("connect_four"), twin(net), jnp.arange(games)

    def rate(state):
        seat = state.current_player[:, None]
        stones = state.observation.transpose(0, 3, 1, 2).reshape(games, -1)
        logits, value = forward(jnp.hstack([stones, seat.repeat(42, 1), 1 - seat, seat]))
        return jnp.where(state.legal_action_mask, logits, jnp.finfo(jnp.float32).min), value

    def expand(_, key, action, state):
        mover, state = state.current_player, jax.vmap(env.step)(state, action)
        logits, value = rate(state)
        going = 1.0 - state.terminated
        reward = state.rewards[rows, mover]
        return mctx.RecurrentFnOutput(
            reward=reward, discount=-going, prior_logits=logits, value=value * going
        ), state

    @jax.jit
    def ply(state, key):
        logits, value = rate(state)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
        found = mctx.gumbel_muzero_policy((), key, root, expand, sims, ~state.legal_action_mask)
        step = jax.vmap(auto_reset(env.step, env.init))
        return step(state, found.action, jax.random.split(key, games)), found.action_weights

    state = jax.vmap(env.init)(jax.random.split(jax.random.key(0), games))

    def play(turn):
        nonlocal state
        state, _ = jax.block_until_ready(ply(state, jax.random.key(turn)))
        return games * sims

    return play


def ours(net, settings, games, lanes):
    guide = settings.guide(GAME, 7, settings.sims, noisy=True)
    settings, sources = replace(settings, games=games // lanes), (lambda: GAME, lambda: net)
    playing = [Lane(settings, guide, *sources, seed, 0) for seed in range(lanes)]
    threads = ThreadPoolExecutor(lanes, "lane", torch.set_num_threads, (1,))

    def play(turn):
        return sum(threads.map(lambda lane: lane.play(None, turn)[1], playing))

    return play


def speed(play, warm_up):
    """The warm-up compiles, and lets the games spread out from the first position."""
    for turn in range(warm_up):
        play(turn)
    start, simulations, turn = time.perf_counter(), 0, warm_up
    while time.perf_counter() - start < SECONDS:
        simulations, turn = simulations + play(turn), turn + 1
    return simulations / (time.perf_counter() - start)


if __name__ == "__main__":
    print("Net, width, blocks, games, simulations: Arena, pgx + mctx, ratio")
    for shape, games, sims in CASES:
        settings = AlphaZero(sims=sims, openings=0, **shape).resolved(GAME, DEVICE)
        net = new_net(settings.blueprint(GAME, survey(GAME)), 0, DEVICE)
        net.head.reset_parameters()  # It starts at zero, which would make all moves alike.
        mine = speed(ours(net, settings, games, cores() if DEVICE == "cpu" else 1), 1)
        peer = speed(theirs(net, games, sims), PLIES_A_STEP)
        case = ", ".join(map(str, (*shape.values(), games, sims)))
        print(f"{case:28}{mine:12,.0f}{peer:12,.0f}{mine / peer:7.1f}", flush=True)
