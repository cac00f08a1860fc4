"""Hands out a search's work in slices, so that the clock and Ctrl-C are heard between them."""

import time
from collections.abc import Iterator

_SLICE_SECONDS = 0.05


def slices(work: int | None, seconds: float | None, first: int) -> Iterator[int]:
    """Amounts that add up to `work` or fill `seconds`, whichever is spent first.

    Without a clock the first amount is `first`; with one, nothing is assumed about speed.
    """
    start, done = time.perf_counter(), 0
    amount = 1 if seconds else first
    while work is None or done < work:
        amount = amount if work is None else min(amount, work - done)
        yield amount
        done += amount
        elapsed = time.perf_counter() - start
        if seconds and elapsed >= seconds:
            return
        span = min(_SLICE_SECONDS, (seconds - elapsed) / 2) if seconds else _SLICE_SECONDS
        amount = max(1, min(8 * amount, int(done * span / elapsed)))
