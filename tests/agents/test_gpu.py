"""The GPU path: in Numba's simulator, through the CUDA compiler, and on a GPU if there is one."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import arena
from arena.agents.learners.alphazero.settings import AlphaZero
from arena.agents.nets.blueprint import survey
from arena.agents.nets.cuda_search import CudaSearcher
from arena.agents.nets.policy_value import new_net
from arena.agents.search import puct
from arena.agents.search.guided import Searcher
from arena.games.batch import Batch
from arena.games.rng import streams
from harness import load_game

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def both_searches(device, games):
    """What the CPU's searcher and the GPU's find, twice, with the same net and noise."""
    game, slots = load_game("tic_tac_toe"), np.arange(games)
    settings = AlphaZero(sims=20).resolved(game, "cpu")
    net = new_net(settings.blueprint(game, survey(game)), 0, device)
    net.head.reset_parameters()
    guide, batch = settings.guide(game, 9, 20, noisy=True), Batch(game, games)
    searchers = Searcher(game, games, guide, net.evaluate), CudaSearcher(game, games, guide, net)
    for some in (slots, slots[::2]):
        batch.reset(slots, slots + len(some), slots % 5)
        for searcher in searchers:
            searcher.begin(batch.states, some, 9, streams(some))
            searcher.run(20)
        yield [searcher.found() for searcher in searchers]


def test_the_simulated_gpu_searches_as_the_cpu_does():
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    environment["PYTHONPATH"] = str(Path(__file__).parents[1] / "support")
    subprocess.run([sys.executable, __file__], env=environment, check=True)


def test_the_kernel_compiles_for_a_gpu(monkeypatch):
    """Hex on this board has bitboards of three words."""
    pytest.importorskip("numba_cuda")
    from numba import cuda
    from numba.cuda import dispatcher

    from arena.games.jit.backend.cuda import entry

    device = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr(dispatcher, "get_current_device", lambda: device)
    game = load_game("hex:size=13")
    searcher = Searcher(game, 4, AlphaZero().guide(game, 7, 16, noisy=True), None)
    arguments = searcher.states.slots, (searcher.forest, searcher.leaves, searcher.guide)
    signature = tuple(map(dispatcher.typeof, arguments))
    assembly, _ = cuda.compile_ptx(entry(puct.advance.function, game), signature, cc=(9, 0))
    assert ".entry" in assembly and "popc.b64" in assembly


@needs_gpu
def test_a_gpu_searches_as_the_cpu_does():
    for on_cpu, on_gpu in both_searches("cuda", 1000):  # The GPU's net has less precision.
        assert (on_cpu.actions == on_gpu.actions).mean() > 0.9


@needs_gpu
def test_a_gpu_learns():
    run = arena.train("connect_four", "alphazero", out="run", steps=40, device="cuda")
    assert run.snapshots[-1].low > run.snapshots[0].high


@needs_gpu
@pytest.mark.parametrize(
    ("game", "learner", "least"),
    [("arcade/breakout", "dqn", 5), ("spread", "mappo", -50), ("spread", "hatrpo", -60)],
)
def test_a_gpu_learns_from_play(game, learner, least):
    arena.train(game, learner, out="run", steps=1_000_000, device="cuda")
    assert arena.tournament(game, ["run:device=cuda"], workers=1).standings[0].mean_return > least


if __name__ == "__main__":
    for found in both_searches("cpu", 10):
        assert found[0].simulations.max() == 20
        for on_cpu, simulated in zip(*found, strict=True):
            assert np.allclose(on_cpu, simulated, atol=1e-4)
