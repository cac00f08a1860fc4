"""Where nets run, and on how many threads."""

import contextlib
import importlib.util
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import numpy as np

from arena.games.errors import InputError, require

Device = Literal["auto", "cpu", "cuda"]


def choose(device: str) -> str:
    """Gives "cpu" or "cuda"."""
    require("torch", "train", "a neural net")
    if device == "cpu" or (device == "auto" and not importlib.util.find_spec("numba_cuda")):
        return "cpu"
    import torch

    if not torch.cuda.is_available():
        if device == "auto":
            return "cpu"
        raise InputError("the device cuda was asked for, but torch finds no GPU")
    require("numba_cuda", "gpu", "using a GPU")
    return "cuda"


def choose_for(net: str, device: str) -> str:
    """Only the Nature net has work enough to repay a GPU's delays, so only it gets one unasked."""
    return choose("cpu" if device == "auto" and net != "nature" else device)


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
