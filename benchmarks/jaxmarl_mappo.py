"""The training return of JaxMARL's MAPPO on its own spread, by the clock: FOLDER SECONDS.

FOLDER is `baselines/MAPPO` of its repository, which its package leaves out. Run this in an
environment that has `jaxmarl[algs]`. The clock starts at the first update, after compiling.
"""

import os
import runpy
import sys
import time
import types
from pathlib import Path

import jax
from omegaconf import OmegaConf

folder, seconds, times = Path(sys.argv[1]), float(sys.argv[2]), []


def log(figures):
    times.append(time.perf_counter())
    elapsed, steps = times[-1] - times[0], int(figures["env_step"])
    print(f"{elapsed:.0f} s, {steps:,} steps: {float(figures['returns']):.1f}", flush=True)
    if elapsed > seconds:
        os._exit(0)  # A compiled loop cannot be left.


sys.modules["wandb"] = types.SimpleNamespace(log=log)  # So nothing is sent anywhere.
config = OmegaConf.to_container(OmegaConf.load(folder / "config/mappo_homogenous_rnn_mpe.yaml"))
train = runpy.run_path(str(folder / "mappo_rnn_mpe.py"))["make_train"](config)
jax.block_until_ready(jax.jit(train)(jax.random.PRNGKey(config["SEED"])))
