import os
import signal
from pathlib import Path

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Each core already runs tests.

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

RULES = "arcade batch board cards chess controls counting go gridworld keys properties teams"
SEARCHES = "alphabeta guided ismcts mcts momcts variants"


def pytest_addoption(parser):
    text = (
        "Run the rules' and searches' tests on the machine code that ships, without bounds checks."
    )
    parser.addoption("--as-shipped", action="store_true", help=text)


def pytest_configure(config):
    """Compiled code checks no bounds in normal use, so a slip would corrupt memory unseen."""
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    if config.getoption("--as-shipped"):
        del os.environ["NUMBA_BOUNDSCHECK"]


def pytest_ignore_collect(collection_path, config):
    if config.getoption("--as-shipped") and collection_path.is_file():
        return (
            collection_path.stem.removeprefix("test_") not in f"{RULES} {SEARCHES} refusals".split()
        )
    return None


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(os, "fork")  # Not every system has it.


@pytest.fixture
def reference_data():
    if "ARENA_REFERENCE_DATA" not in os.environ:
        pytest.skip("ARENA_REFERENCE_DATA does not name the folder of reference data")
    return Path(os.environ["ARENA_REFERENCE_DATA"])
