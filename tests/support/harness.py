"""Short ways to drive the product from tests."""

import copy
import functools
import io
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from safetensors.numpy import load_file

import arena
from arena.agents import checkpoints, trained
from arena.agents.agent import Views
from arena.cli import outcome
from arena.games.batch import Batch
from arena.games.rng import streams

ROOT = Path(__file__).parents[2]
GAMES = Path(__file__).with_name("toy_games.py")
WORLDS = Path(__file__).with_name("toy_worlds.py")
BOTS = Path(__file__).with_name("toy_bots.py")
COMMAND = [sys.executable, "-m", "arena"]

load_game = functools.cache(arena.load_game)


def fake(protocol, manner, more=""):
    script = Path(__file__).with_name("fake_engine.py")
    return f"{protocol}:cmd={sys.executable} {script} {protocol} {manner},name=fake{more}"


def found(program):
    return shutil.which(program) or shutil.which(program, path="/usr/games")


def installed(program):
    if not (path := found(program)):
        pytest.skip(f"{program} is not installed")
    return path


def toy(name):
    return load_game(f"{GAMES}:{name}")


def interpreted(game):
    plain = copy.copy(game)
    plain.compiled = False
    return plain


def after(game, moves=""):
    position = arena.Position(game)
    for move in moves.split():
        position.play(position.parse(move))
    return position


def decide(agent, positions, seed=0):
    """The agent's decision in each position, as (action, value, proven, simulations)."""
    game, slot = positions[0].game, np.zeros(1, np.int64)
    batch, player, found = Batch(game, 1), agent.player(game), []
    for position in positions:
        batch.load(0, position)
        player.reset(slot, slot + seed)
        player.prepare(Views(batch, slot))
        columns = vars(player.act(Views(batch, slot))).values()
        found.append(tuple(column[0].item() for column in columns if column is not None))
    player.close()
    return found


def child(position, action):
    twin = position.copy()
    twin.replay(action)
    return twin


def solver():
    """Textbook expectimax^n, which gives the returns of a position under best play."""
    known = {}

    def solve(position):
        key = repr(position.state)
        if key not in known:
            values = {action: solve(child(position, action)) for action in position.legal_actions}
            if position.is_over:
                known[key] = np.array(position.returns)
            elif position.seat == arena.CHANCE:
                known[key] = sum(p * values[action] for action, p in position.chances.items())
            else:
                known[key] = max(values.values(), key=lambda returns: returns[position.seat])
        return known[key]

    return solve


def every_position(game):
    """All distinct positions in which a seat is to move."""
    seen, pending = {}, [arena.Position(game)]
    while pending:
        position = pending.pop()
        if seen.setdefault(repr(position.state), position) is position:
            pending += [child(position, action) for action in position.legal_actions]
    return [position for position in seen.values() if position.seat >= 0]


def random_turns(game, seed):
    """Each position of a random game in which a seat is to move."""
    position, rng = arena.Position(game, seed), streams(seed).data
    while not position.is_over:
        if position.seat >= 0:
            yield position.copy()
        position.replay(game.random_action(position.state, rng))


def trained_agent(folder, **options):
    texts = {name: str(value) for name, value in options.items()}
    return trained.load(Path(folder), checkpoints.read_settings(Path(folder)), texts).agent


def stored(path):
    return list(arena.read_games(path))


def contents(folder, rated=True):
    arrays = load_file(Path(folder, checkpoints.CHECKPOINT))
    for number in checkpoints.snapshot_numbers(Path(folder)):
        snapshot = load_file(Path(folder, "snapshots", f"{number}.safetensors"))
        arrays |= {f"{number}/{name}": array for name, array in snapshot.items()}
    return {name: array.tobytes() for name, array in arrays.items()}, rated and stored(folder)


def run(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    options.setdefault("input", "")
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def invoke(*arguments):
    """As `run`, but in this process, which spares the seconds that a command takes to start."""
    streams = {
        name: io.TextIOWrapper(io.BytesIO(), "utf-8") for name in ("stdin", "stdout", "stderr")
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (streams | {"argv": ["arena", *map(str, arguments)]}).items():
            patch.setattr(sys, name, value)
        status = outcome.run()
    texts = [stream.seek(0) or stream.read() for stream in streams.values()]
    return subprocess.CompletedProcess(arguments, status, *texts[1:])


def launch(*arguments):
    command = [*COMMAND, *map(str, arguments)]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
