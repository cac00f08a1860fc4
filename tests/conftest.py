import os
import signal
from pathlib import Path

import pytest

# Compiled code checks no bounds in normal use, so a slip would corrupt memory unseen.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Each core already runs tests.

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(os, "fork")  # Not every system has it.


@pytest.fixture
def reference_data():
    if "ARENA_REFERENCE_DATA" not in os.environ:
        pytest.skip("ARENA_REFERENCE_DATA does not name the folder of reference data")
    return Path(os.environ["ARENA_REFERENCE_DATA"])
