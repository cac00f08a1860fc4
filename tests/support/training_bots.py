"""Anchors and members for training runs. Some keep a journal in the working folder."""

import json
import os
from pathlib import Path


class Crash:
    def act(self, view):
        raise RuntimeError("oops")


class Illegal:
    def act(self, view):
        return 99


class Planner:
    """Fails unless it is asked for each of its seat's moves in tic-tac-toe, in order."""

    def reset(self):
        self.line = None

    def act(self, view):
        assert view.history[:-1] == self.line if self.line else len(view.history) < 4
        self.line = [*view.history, view.rng.choice(view.legal_actions)]
        return self.line[-1]


class Witness:
    """Notes its process, seat and private history at its first move of each game."""

    def reset(self):
        self.is_new = True

    def act(self, view):
        if self.is_new:
            with Path("journal.jsonl").open("a") as file:
                print(json.dumps([os.getpid(), view.seat, view.history]), file=file)
        self.is_new = False
        return view.legal_actions[0]
