"""A user's compiled game, written to a file around a few lines of its `apply`."""

import textwrap
from pathlib import Path

import pytest

import arena
from arena.games.errors import RulesError

GAME = """
import copy, itertools, math, random
from collections import Counter, deque
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from types import SimpleNamespace
from typing import NamedTuple
import numpy as np
import arena
{top}
@arena.compiled
class Trial(arena.Game):
    seats, actions, observation_shape = 1, 3, (2, 2)
    steps, names = [[1], [0, 2], []], {{0: 1.5, 1: 2.5, 2: 4.0}}
    def start(self):
        return SimpleNamespace(n=0, {fields})
    def player(self, s):
        return arena.OVER if s.n == 12 else 0
    def allows(self, s, a):
        return True
    def returns(self, s, seat):
        return 0
    def observe(self, s, seat, out):
        out.reshape(2, 2)[1] = s.n
    def apply(self, s, a):
        s.n += 1
{body}
"""


def trial_game(top="", fields="", body=""):
    body = textwrap.indent(textwrap.dedent(body), " " * 8)
    Path("trial.py").write_text(GAME.format(top=textwrap.dedent(top), fields=fields, body=body))
    return "trial.py:Trial"


def line_of(text):
    return next(
        n for n, line in enumerate(Path("trial.py").read_text().split("\n"), 1) if text in line
    )


def refusal(spec):
    with pytest.raises(RulesError) as caught:
        arena.load_game(spec)
    return str(caught.value)
