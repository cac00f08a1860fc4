"""Limits on cores and memory, read from files that are laid out as Linux does."""

import os
from pathlib import Path

import psutil
import pytest
import torch

import arena
from arena.agents.learners.on_policy.settings import A3c
from arena.agents.nets import devices
from arena.games import machine
from arena.games.servants import Processes

GIB = 1 << 30
UNLIMITED = 9223372036854771712
DOCKER_2 = (
    "0::/",
    ["/ . cgroup2 rw"],
    {"cpu.max": "200000 100000", "memory.max": GIB, "memory.high": "max"},
)
DOCKER_1 = (
    "5:memory:/docker/f0\n4:cpu,cpuacct:/docker/f0\n3:cpuset:/other\n1:name=systemd:/docker/f0",
    ["/docker/f0 cpu,cpuacct cgroup rw,cpu,cpuacct", "/docker/f0 memory cgroup rw,memory"],
    {
        "cpu,cpuacct/cpu.cfs_quota_us": 150_000,
        "cpu,cpuacct/cpu.cfs_period_us": 100_000,
        "memory/memory.limit_in_bytes": GIB,
    },
)
SLURM_2 = (
    "0::/slurm.scope/job:7/step_0/task_0",
    ["/ . cgroup2 rw"],
    {
        "slurm.scope/cpu.max": "800000 100000",
        "slurm.scope/job:7/cpu.max": "100000 50000",
        "slurm.scope/job:7/memory.max": 2 * GIB,
        "slurm.scope/job:7/memory.high": GIB,
        "slurm.scope/job:7/step_0/task_0/cpu.max": "max 100000",
        "slurm.scope/job:7/step_0/task_0/memory.max": "max",
        "slurm.scope/job:8/memory.max": 1,
    },
)
SLURM_1 = (
    "5:memory:/slurm/job_7/step_0\n4:cpu:/slurm/job_7\n0::/",
    ["/ cpu cgroup rw,cpu", "/ memory cgroup rw,memory", "/ unified cgroup2 rw"],
    {
        "cpu/cpu.cfs_quota_us": -1,
        "cpu/cpu.cfs_period_us": 100_000,
        "cpu/slurm/cpu.cfs_quota_us": 200_000,
        "cpu/slurm/cpu.cfs_period_us": 100_000,
        "memory/slurm/job_7/memory.limit_in_bytes": GIB,
        "memory/slurm/job_7/step_0/memory.limit_in_bytes": UNLIMITED,
    },
)


@pytest.fixture
def confine(monkeypatch, tmp_path):
    """To cgroups on a machine of 64 cores."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(machine, "_PROCESS", tmp_path)

    def confine(groups, mounts, files):
        lines = ["21 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw"]
        for root, place, kind, options in map(str.split, mounts):
            lines.append(f"30 21 0:26 {root} {tmp_path / place} ro - {kind} {kind} {options}")
        for name, content in (files | {"cgroup": groups, "mountinfo": "\n".join(lines)}).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(f"{content}\n")

    return confine


@pytest.mark.parametrize("layout", [DOCKER_1, DOCKER_2, SLURM_1, SLURM_2])
def test_the_least_limit_at_any_level_holds(confine, layout):
    confine(*layout)
    assert (machine.cores(), machine.memory()) == (2, GIB)
    with pytest.raises(arena.InputError, match=r"can spare 0\.9"):
        arena.analyse("tic_tac_toe", "mcts:memory=1000")


def test_workers_and_lanes_keep_within_a_quota(confine):
    game = arena.load_game("gym/CartPole-v1")
    assert Processes().room() == 64 and A3c().resolved(game, "cpu").lanes == 8
    confine(*DOCKER_2)
    assert Processes().room() == A3c().resolved(game, "cpu").lanes == 2


def test_without_cgroups_the_machine_is_the_limit(confine):
    assert (machine.cores(), machine.memory()) == (64, psutil.virtual_memory().total)


def test_affinity_holds_below_a_quota(confine, monkeypatch):
    confine(*DOCKER_2)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5})
    assert machine.cores() == 1


@pytest.mark.parametrize("learner", ["ppo:games=2,rollout=4", "alphazero:games=8,sims=2"])
def test_torch_keeps_within_a_quota(confine, learner):
    confine(*DOCKER_2)
    with devices.threads(torch.get_num_threads() + 3):
        arena.train("tic_tac_toe", learner, out="run", steps=1, anchors=["random"], rating_games=2)
        assert torch.get_num_threads() == 2
