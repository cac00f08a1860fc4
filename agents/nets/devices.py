"""Where nets run, and on how many threads."""

import contextlib
import importlib.util
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, TypeVar

import numpy as np

from arena.games.errors import InputError, require, summary
from arena.games.game import Game
from arena.games.machine import cores

Device = Literal["auto", "cpu", "cuda"]
Started = TypeVar("Started")


def choose(device: str) -> str:
    """Gives "cpu" or "cuda"."""
    require("torch", "train", "a neural net")
    if device == "cpu" or (device == "auto" and not importlib.util.find_spec("numba_cuda")):
        return "cpu"
    import torch

    if not torch.cuda.is_available():
        if device == "auto":
            return "cpu"
        raise InputError("the device cuda was asked for, but torch finds no GPU; choose auto")
    require("numba_cuda", "gpu", "using a GPU")
    return "cuda"


def choose_for(net: str, device: str) -> str:
    """Only the Nature net has work enough to repay a GPU's delays, so only it gets one unasked."""
    chosen = choose("cpu" if device == "auto" and net != "nature" else device)
    _keep_to_quota()
    return chosen


def start_search(game: Game[Any], device: str, start: Callable[[str], Started]) -> Started:
    """Calls `start` with "cuda" or "cpu". Under auto, a GPU that fails is left alone."""
    chosen = choose("cpu" if device == "auto" and "gpu_failed" in game.memo else device)
    _keep_to_quota()
    if chosen == "cuda":
        try:
            return start("cuda")
        except Exception as error:  # The driver, the compiler and torch each have their own kinds.
            is_ours = isinstance(error, InputError)
            problem = f"the GPU failed to start the search: {error if is_ours else summary(error)}"
            if device == "cuda":
                if is_ours:
                    raise
                raise InputError(f"{problem}; choose the device cpu") from error
            logging.getLogger("arena").warning("using the CPU, as %s", problem)
            game.memo["gpu_failed"] = True
    return start("cpu")


def _keep_to_quota() -> None:
    """Torch starts with a thread for each of the machine's cores, whatever a container allows."""
    import torch

    if torch.get_num_threads() > (allowed := cores()):
        torch.set_num_threads(allowed)


def uploaded(value: Any, device: Any) -> Any:
    """With a tensor for each array, also within tuples."""
    import torch

    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(uploaded(each, device) for each in value)
    return torch.tensor(value, device=device) if isinstance(value, np.ndarray) else value


def current_stream(device: Any) -> int:
    """Torch's, so that kernels launched on it keep their order with its work."""
    import torch

    return torch.cuda.current_stream().cuda_stream if device.type == "cuda" else 0


def coarse() -> Any:
    """A context that computes in bfloat16, if the processor has instructions for that."""
    import torch

    is_native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, enabled=is_native)


def helper(name: str, count: int = 1) -> ThreadPoolExecutor:
    """Threads in each of which torch uses one core."""
    import torch

    return ThreadPoolExecutor(count, name, torch.set_num_threads, (1,))


@contextlib.contextmanager
def threads(count: int) -> Iterator[None]:
    """Most of our nets are too small to share among threads, and sums depend on their count."""
    import torch

    with contextlib.ExitStack() as stack:
        if (before := torch.get_num_threads()) != count:  # Setting it empties torch's caches.
            torch.set_num_threads(count)
            stack.callback(torch.set_num_threads, before)
        yield
