"""Pig for two teams of two: roll or bank, a one loses the pot. First team to 20 wins."""

from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto

import arena


class Phase(Enum):
    CHOOSE = auto()
    ROLLING = auto()
    DONE = auto()


class Move(IntEnum):
    ROLL = 0
    BANK = 1


@dataclass
class State:
    phase: Phase = Phase.CHOOSE
    seat: int = 0
    pot: list = field(default_factory=list)
    score: dict = field(default_factory=lambda: {"red": 0, "blue": 0})


@arena.compiled
class Relay(arena.Game):
    seats, teams, actions, chance = 4, (0, 1, 0, 1), 6, True
    observation_shape = (3,)
    COLOURS = ["red", "blue", "red", "blue"]  # noqa: RUF012

    def start(self):
        return State()

    def player(self, state):
        return {Phase.CHOOSE: state.seat, Phase.ROLLING: arena.CHANCE, Phase.DONE: arena.OVER}[
            state.phase
        ]

    def allows(self, state, action):
        return (
            state.phase is Phase.ROLLING
            or action == Move.ROLL
            or (action == Move.BANK and bool(state.pot))
        )

    def next_seat(self, state):
        state.pot.clear()
        state.seat = (state.seat + 1) % self.seats
        state.phase = Phase.DONE if max(state.score.values()) >= 20 else Phase.CHOOSE

    def apply(self, state, action):
        match state.phase, action:
            case Phase.ROLLING, 0:
                self.next_seat(state)
            case Phase.ROLLING, face:
                state.pot += [face + 1]
                state.phase = Phase.CHOOSE
            case _, Move.ROLL:
                state.phase = Phase.ROLLING
            case _:
                state.score[self.COLOURS[state.seat]] += sum(state.pot)
                self.next_seat(state)

    def returns(self, state, seat):
        if state.phase != Phase.DONE:
            return 0
        return 1 if max(state.score, key=state.score.get) == self.COLOURS[seat] else -1

    def observe(self, state, seat, out):
        out[:] = [
            state.score[self.COLOURS[seat]],
            state.score[self.COLOURS[seat - 1]],
            sum(state.pot),
        ]
