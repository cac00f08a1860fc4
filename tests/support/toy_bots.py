"""Bots that behave, and bots that do not."""

import ctypes
import json
import os
import random
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np


class First:
    def __init__(self, index=0):
        self.index = index

    def act(self, view):
        print("bots may print")
        return np.int64(view.legal_actions[self.index])


class Chatty(First):
    def act(self, view):
        print("let me think")
        return super().act(view)


class Pondering:
    def act(self, view):
        while not Path("enough").exists():
            time.sleep(0.01)
        return view.legal_actions[0]


class SharedDice:
    def act(self, view):
        pick = random.choice if np.random.rand() < 0.5 else view.rng.choice
        return pick(view.legal_actions)


class Unseeded:
    def act(self, view):
        return random.SystemRandom().choice(view.legal_actions)


class Faulty:
    def __init__(self, fault: str, rate=1.0):
        self.fault, self.rate = fault, rate

    def act(self, view):
        if view.rng.random() >= self.rate:
            return view.legal_actions[0]
        return {
            "crash": lambda: 1 / 0,
            "hang": lambda: 10 ** (10**10),  # Holds the GIL.
            "exit": lambda: sys.exit(3),
            "segfault": lambda: ctypes.string_at(0),
            "illegal": lambda: 99,
            "negative": lambda: -1,
            "huge": lambda: 10**30,
            "junk": lambda: "a1",
        }[self.fault]()


class SlowToStart:
    def __init__(self):
        time.sleep(1)

    def act(self, view):
        return view.legal_actions[0]


class Spawner:
    def act(self, view):
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
        Path(f"thinking-{os.getpid()}").touch()
        return 10 ** (10**10)


class Diarist:
    """Writes down what it is shown."""

    def __init__(self):
        self.moves = 0

    def act(self, view):
        try:
            world = view.sample()
            world.play(view.legal_actions[0])
            sampled = world.history
        except NotImplementedError:
            sampled = None
        seen = {
            "seat": view.seat,
            "legal": view.legal_actions,
            "history": view.history,
            "text": view.text,
            "observation": view.observation.tolist(),
            "time_left": view.time_left,
            "sampled": sampled,
            "moves": self.moves,
        }
        with Path("diary.jsonl").open("a") as diary:
            diary.write(json.dumps(seen) + "\n")
        self.moves += 1
        return view.legal_actions[0]


class Resettable(Diarist):
    def __init__(self):
        with Path("built.txt").open("a") as file:
            file.write("x")

    def reset(self):
        self.moves = 0


class Sampler:
    """Plays by a sampled world, so it would show any secret that reached the sample."""

    def act(self, view):
        world = view.sample()
        assert (world.seat, world.text(view.seat)) == (view.seat, view.text)
        assert sorted(world.legal_actions) == sorted(view.legal_actions)
        seen = repr([world.text(seat) for seat in range(world.game.seats)])
        return view.legal_actions[zlib.crc32(seen.encode()) % len(view.legal_actions)]


class Steady:
    """For continuous actions."""

    def __init__(self, share=0.75):
        self.share = share

    def act(self, view):
        low, high = view.bounds
        return low + self.share * (high - low) if self.share >= 0 else "far"
