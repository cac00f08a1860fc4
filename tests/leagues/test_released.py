"""Runs that version 0.1.0 trained, with the answers that it gave; see `keep_released`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from keep_released import FOLDER, RUNS, answers, train

import arena
from arena.agents import checkpoints


@pytest.fixture(autouse=True)
def kept(in_scratch_folder):
    shutil.copytree(FOLDER, ".", dirs_exist_ok=True)


def assert_as_then(name, when):
    then = np.concatenate(json.loads(Path(f"{name}.json").read_text())[when])
    assert np.concatenate(answers(RUNS[name][0], name)) == pytest.approx(then, abs=1e-4)


@pytest.mark.parametrize("name", RUNS)
def test_a_released_run_plays_as_it_did(name):
    assert_as_then(name, "stored")
    results = arena.tournament(RUNS[name][0], [name, "random"], games=2, workers=1)
    assert not any(row.forfeits for row in results.standings)


@pytest.mark.parametrize("name", RUNS)
def test_a_released_run_goes_on_as_it_would_have(name):
    train(name, name, 2)
    assert_as_then(name, "resumed")
    assert checkpoints.read_settings(Path(name)).legacy_views
