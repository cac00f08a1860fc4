"""The GPU path: in Numba's simulator, through the CUDA compiler, and on a GPU if there is one."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numba.core.errors import NumbaError

import arena
from arena.agents.checkpoints import read_settings
from arena.agents.learner import Opponent
from arena.agents.learners import rollouts
from arena.agents.learners.alphazero.replay import Replay
from arena.agents.learners.alphazero.settings import AlphaZero
from arena.agents.learners.on_policy.settings import Ppo
from arena.agents.nets.blueprint import survey
from arena.agents.nets.cuda_batch import CudaBatch
from arena.agents.nets.cuda_search import CudaSearcher
from arena.agents.nets.policy_value import new_net
from arena.agents.search import puct
from arena.agents.search.guided import Searcher
from arena.agents.search.mcts import Mcts
from arena.games.batch import Batch
from arena.games.errors import RulesError
from arena.games.jit.kernel import Kernel
from arena.games.registry import GAMES
from arena.games.rng import streams
from arena.games.servants import CLUSTER, Here
from arena.leagues.store import Store
from harness import load_game
from trials import trial_game

STEPPED = "tic_tac_toe", "leduc_poker", "arcade/breakout", "spread:continuous=true,frames=2"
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


def random_play(batch, plies):
    """All that a learner would see, in games that start anew when they end or are stopped."""
    rng, everyone = np.random.default_rng(0), np.arange(batch.size)
    batch.reset(everyone, everyone)
    for ply in range(plies):
        slots = np.flatnonzero(rng.random(batch.size) < 0.8)
        masks = batch.masks(slots)
        actions = (rng.random(masks.shape) + masks).argmax(1) + (slots == ply) * 10**6
        if batch.game.continuous:
            actions = rng.integers(batch.game.actions, size=masks.shape)
        seen = batch.observations(slots, batch.log.seat[slots])
        legal = batch.step(slots, actions)
        batch.stop(slots[~legal])
        yield from (masks, seen, legal, batch.played(), *(column.copy() for column in batch.log))
        batch.reset(ended := batch.ended(), rng.integers(2**62, size=len(ended)))


def compare_batches(device, spec, size, plies):
    game = load_game(spec)
    batches = Batch(game, size), CudaBatch(game, size, torch.device(device))
    for on_cpu, on_gpu in zip(*(random_play(batch, plies) for batch in batches), strict=True):
        assert np.allclose(on_cpu, on_gpu, atol=1e-4)


def simulated_search():
    for found in both_searches("cpu", 10):
        assert found[0].simulations.max() == 20
        for on_cpu, simulated in zip(*found, strict=True):
            assert np.allclose(on_cpu, simulated, atol=1e-4)


def simulated_steps():
    for spec in STEPPED:
        compare_batches("cpu", spec, 5, 12)


def simulated_learning():
    game, found = load_game("tic_tac_toe"), []
    for kind in (lambda game, size, _: Batch(game, size), CudaBatch):
        rollouts._new_batch = kind
        learner = Ppo(games=4, rollout=8).resolved(game, "cpu").learner(game, 0, "cpu")
        learner.train(64, [Opponent(Mcts(sims=5), 0.5)])
        found.append(learner.state())
    np.testing.assert_equal(*found)


def test_the_simulated_gpu_searches_steps_and_learns_as_the_cpu_does():
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    environment["PYTHONPATH"] = str(Path(__file__).parents[1] / "support")
    subprocess.run([sys.executable, __file__], env=environment, check=True)


@pytest.fixture
def assemble(monkeypatch):
    pytest.importorskip("numba_cuda")
    from numba import cuda
    from numba.cuda import dispatcher

    from arena.games.jit.backend.cuda import entry

    device = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr(dispatcher, "get_current_device", lambda: device)

    def assemble(kernel, game, states, *arguments):
        signature = tuple(map(dispatcher.typeof, (states.slots, 1, arguments)))
        return cuda.compile_ptx(entry(kernel.function, game), signature, cc=(9, 0))[0]

    return assemble


def test_keys_compile_for_a_gpu(assemble):
    @Kernel
    def hashed(game, states, first, end, keys):
        keys[first] = game.view_key(states[first], 0)

    game = load_game("goofspiel")
    assert ".entry" in assemble(hashed, game, Batch(game, 1).states, np.zeros(1, np.int64))


def test_the_search_compiles_for_a_gpu(assemble):
    """Hex on this board has bitboards of three words."""
    game = load_game("hex:size=13")
    searcher = Searcher(game, 4, AlphaZero().guide(game, 7, 16, noisy=True), None)
    work = searcher.forest, searcher.leaves, searcher.guide
    assembly = assemble(puct.advance, game, searcher.states, *work)
    assert ".entry" in assembly and "popc.b64" in assembly


@pytest.mark.parametrize("spec", GAMES if os.environ.get("ARENA_EVERY_GAME") else ["spread"])
def test_a_batch_compiles_for_a_gpu(assemble, spec):
    class Assembling(Batch):
        def _for_each(self, kernel, *arguments):
            found.append(assemble(kernel, self.game, self.states, self.log, *arguments))

    found, batch, slots = [], Assembling(load_game(spec), 2), np.arange(2)
    batch.masks(slots)
    batch.step(slots, slots)
    batch.observations(slots, slots, np.uint8 if batch.game.pixels else np.float32)
    assert len(found) == 3 and all(".entry" in assembly for assembly in found)


def assembled_step(assemble, game):
    class Assembling(Batch):
        def _for_each(self, kernel, *arguments):
            found.append(assemble(kernel, self.game, self.states, self.log, *arguments))

    found, slots = [], np.arange(2)
    Assembling(game, 2).step(slots, slots)
    return found[0]


def test_a_users_game_compiles_for_a_gpu(assemble):
    top = "WAYS = {0: (1, 2), 1: (3, 4), 2: (5, 6)}"
    body = """
        s.pile.append(WAYS[a][1])
        s.last = s.pile.pop(0) if any(card > 4 for card in s.pile) else None
        s.rows[a % 2] = [a, s.n]
        """
    game = arena.load_game(trial_game(top, "pile=[], last=None, rows=[[0, 0], [0, 0]]", body))
    assert ".entry" in assembled_step(assemble, game)


def test_a_game_that_allocates_is_refused_for_a_gpu_with_its_line(assemble):
    from arena.games.jit.backend.cuda import refusal

    game = arena.load_game(trial_game("", "x=0", "spare = [a] * s.n\ns.x += len(spare)"))
    with pytest.raises(NumbaError) as caught:
        assembled_step(assemble, game)
    assert "spare = [a] * s.n" in str(refusal(caught.value, game))


def test_a_kernel_is_kept_for_a_game_that_is_built_again():
    pytest.importorskip("numba_cuda")
    from arena.games.jit.backend.cuda import _kernel

    kernels = [_kernel(puct.advance.function, arena.load_game(f"hex:size={n}")) for n in (5, 5, 6)]
    assert kernels[0] is kernels[1] is not kernels[2]


@pytest.fixture
def pretend_gpu(monkeypatch):
    """What is sent to it stays on the CPU. It notes the games of the searches that it starts."""

    def moved(net, device):
        net.is_on_gpu = device == "cuda"
        return net

    def searcher(game, width, guide, net):
        if net.is_on_gpu:
            gpu.searched.append(game)
            if gpu.failure:
                raise gpu.failure
        return Searcher(game, width, guide, net.evaluate)

    pytest.importorskip("numba_cuda")
    gpu = SimpleNamespace(searched=[], failure=None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.nn.Module, "to", moved)
    package = "arena.agents.learners.alphazero"
    monkeypatch.setattr(f"{package}.learner.Replay", lambda *given: Replay(*given[:-1], "cpu"))
    for module in ("agent", "selfplay", "settings"):
        monkeypatch.setattr(f"{package}.{module}.new_searcher", searcher)
    return gpu


def train_briefly(learners="alphazero:sims=2,games=8", **options):
    options |= {"steps": 2, "every": 1, "anchors": ["random"], "rating_games": 2, "league": "pfsp"}
    return arena.train("tic_tac_toe", learners, out="run", **options)


def test_every_search_of_a_run_has_one_game_and_so_one_kernel(pretend_gpu):
    train_briefly(device="cuda")
    assert len(pretend_gpu.searched) > 4 and len(set(map(id, pretend_gpu.searched))) == 1


def test_the_entrants_that_a_gpu_run_stores_play_without_one(pretend_gpu, monkeypatch):
    train_briefly(device="cuda")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with Store(Path("run/results.db")) as store:
        specs = [entrant.spec for entrant in store.entrants()]
    assert arena.tournament("tic_tac_toe", specs, games=2, workers=1).games == 12


def test_a_gpu_run_asks_no_gpu_of_its_cluster(pretend_gpu):
    token = CLUSTER.set(Here())
    try:
        train_briefly("alphazero:sims=2", device="cuda")
    finally:
        CLUSTER.reset(token)
    assert not pretend_gpu.searched
    assert "games=384,lanes=3" in read_settings(Path("run")).resolved[0]


@pytest.mark.parametrize("failure", [RuntimeError("out of memory"), RulesError("out of memory")])
def test_a_gpu_that_fails_gives_way_to_the_cpu_unless_it_was_asked_for(
    pretend_gpu, failure, caplog
):
    pretend_gpu.failure = failure
    with pytest.raises(arena.InputError, match="out of memory"):
        train_briefly(device="cuda")
    assert not Path("run").exists() and not caplog.messages

    assert train_briefly("alphazero:sims=2").steps == 2
    (notice,) = caplog.messages
    assert "using the CPU" in notice and "out of memory" in notice
    assert "games=384,lanes=3" in read_settings(Path("run")).resolved[0]

    on_cpu, fallen = (arena.analyse("tic_tac_toe", f"run:device={d}") for d in ("cpu", "auto"))
    assert fallen[0].value == on_cpu[0].value and len(caplog.messages) == 2
    with pytest.raises(arena.InputError, match="out of memory"):
        arena.analyse("tic_tac_toe", "run:device=cuda")


@needs_gpu
@pytest.mark.parametrize("spec", STEPPED)
def test_a_gpu_steps_as_the_cpu_does(spec):
    compare_batches("cuda", spec, 1000, 100)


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
    simulated_search()
    simulated_steps()
    simulated_learning()
