"""A batch of compiled games that a GPU steps and observes, with a thread for each game."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from arena.agents.nets.devices import current_stream, uploaded
from arena.agents.nets.stored import array
from arena.games.batch import Batch, Ints
from arena.games.game import Game
from arena.games.jit.kernel import Kernel

_HISTORIES = "actions", "movers"


class CudaBatch(Batch):
    """For learners. The host keeps a true copy, in which games start, and which opponents read."""

    def __init__(self, game: Game[Any], size: int, device: torch.device) -> None:
        """With Numba's simulator, the device is the CPU."""
        super().__init__(game, size)
        self._device, self._is_behind = device, False
        self._words, self._log = uploaded((self.states.slots, self.log), device)
        self._twins = [(torch.from_numpy(self.states.slots), self._words)] + [
            (torch.from_numpy(getattr(self.log, name)), twin)
            for name, twin in self._log._asdict().items()
            if name not in _HISTORIES
        ]
        self._launchers: dict[object, Any] = {}

    def reset(self, slots: Ints, seeds: Ints, opening_plies: Ints | int = 0) -> None:
        super().reset(slots, seeds, opening_plies)
        self._is_behind = True

    def stop(self, slots: Ints) -> None:
        super().stop(slots)
        self._is_behind = True

    def _play(self, slots: Ints, actions: Ints) -> NDArray[np.bool_]:
        before = self.log.plies[slots]
        legal = super()._play(slots, actions)
        for host, twin in self._twins:
            host.copy_(twin)
        # Histories are long, so only their new plies are fetched.
        gained = self.log.plies[slots] - before
        rows, later = (np.arange(gained.max(initial=0)) < gained[:, None]).nonzero()
        places = slots[rows], before[rows] + later
        on_device = uploaded(places, self._device)
        for name in _HISTORIES:
            getattr(self.log, name)[places] = array(getattr(self._log, name)[on_device])
        return legal

    def _for_each(
        self, kernel: Kernel[..., None], found: NDArray[Any], slots: Ints, *given: Any
    ) -> None:
        for host, twin in self._twins if self._is_behind else ():
            twin.copy_(host)
        self._is_behind = False
        if kernel not in self._launchers:
            self._launchers[kernel] = kernel.on_gpu(self.game, self._words, self._log)
        result = torch.from_numpy(found)
        twin = torch.zeros_like(result, device=self._device)
        inputs = uploaded((slots, *given), self._device)
        self._launchers[kernel](current_stream(self._device), len(slots), twin, *inputs)
        result.copy_(twin)
