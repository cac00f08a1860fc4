"""Guided searches whose rules, trees and net all stay on a GPU.

A round is the CPU's kernel and then the net, captured once as a CUDA graph and replayed.
"""

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import Any

import torch

from arena.agents.nets.devices import current_stream, uploaded
from arena.agents.nets.policy_value import PolicyValueNet
from arena.agents.nets.stored import array
from arena.agents.search import puct
from arena.agents.search.guided import Searcher
from arena.agents.search.selection import Guide
from arena.games.batch import Ints
from arena.games.game import Game
from arena.games.jit.kernel import States

_ROUNDS_A_CHECK = 16
"""Asking whether all are done makes the host wait for the device."""


class CudaSearcher(Searcher):
    packed = False

    def __init__(self, game: Game[Any], width: int, guide: Guide, net: PolicyValueNet) -> None:
        """With Numba's simulator, the net is on the CPU."""
        super().__init__(game, width, guide, net.answer)
        self._device = net.input_scale.device
        self.forest.searches.limit[:] = puct.IDLE
        self._words, self.forest, self.leaves = uploaded(
            (self.states.slots, self.forest, self.leaves), self._device
        )
        self._launch = puct.advance.on_gpu(game, self._words, self.forest, self.leaves, guide)
        self._round = self._captured() if self._device.type == "cuda" else self._run_round

    def begin(self, source: States, slots: Ints, plies: Ints | int, rngs: Ints) -> None:
        super().begin(source, slots, plies, rngs)
        self._words.copy_(torch.from_numpy(self.states.slots))

    def run(self, simulations: int) -> None:
        limits = self.forest.searches.limit
        self.write(limits, simulations)
        while (limits != puct.IDLE).any():
            # Besides one for each simulation, a round rates the root and a round concludes.
            for _ in range(min(simulations + 2, _ROUNDS_A_CHECK)):
                self._round()
            simulations = max(0, simulations - _ROUNDS_A_CHECK)

    def forget(self) -> None:
        """Nothing is remembered: the net rates every row of every round anyway."""

    def write(self, column: Any, values: Ints | int) -> None:
        column[: self.count] = torch.as_tensor(values, device=self._device)

    def read(self, column: Any, each: int = 1) -> Any:
        return array(column[: self.count * each])

    def _run_round(self) -> None:
        on_gpu = self._device.type == "cuda"
        self.leaves.questions.zero_()
        self._launch(current_stream(self._device), self.width)
        # A cache of cast weights would outlive the capture, and miss their updates.
        with torch.autocast("cuda", torch.bfloat16, enabled=on_gpu, cache_enabled=False):
            answers = self.evaluate(self.leaves.questions.view(self.width, -1))
        self.leaves.answers.copy_(answers.flatten())

    def _captured(self) -> Callable[[], None]:
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):  # A capture that fails would not leave its stream.
            for _ in range(3):  # Compiles and allocates, which no capture allows.
                self._run_round()
            with _uncollected(), torch.cuda.graph(graph, stream=stream):
                self._run_round()
        return graph.replay


@contextlib.contextmanager
def _uncollected() -> Iterator[None]:
    """Freeing an earlier searcher's graph would spoil a capture."""
    with contextlib.ExitStack() as stack:
        if gc.isenabled():
            gc.disable()
            stack.callback(gc.enable)
        yield
