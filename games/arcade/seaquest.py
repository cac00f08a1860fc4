"""Seaquest. Row 0 is the surface, and row 9 holds the gauges of oxygen and of divers aboard.

All that swims is in one table, oldest first. Kinds move in three turns, the youngest first.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.games.arcade.cabinet import (
    FIRE,
    LAST,
    SIDE,
    Attempt,
    Solo,
    across,
    clamp,
    downwards,
    entrance,
    random_heading,
)
from arena.games.game import Buffer, compiled
from arena.games.rng import below, uniform

BOW, STERN, TORPEDO, TRAIL, BULLET, FISH, SUBMARINE, OXYGEN, ABOARD, DIVER = range(10)
"""The channels, which also name the kinds of swimmer."""
_GONE = 10
_TURNS = 1 << TORPEDO | 1 << DIVER, 1 << SUBMARINE, 1 << BULLET | 1 << FISH
_KIND, _ROW, _COLUMN, _HEADING, _WAIT, _RELOADING = range(6)
_MOST_SWIMMERS = 56
"""At the highest level there can be 31 enemies, 12 bullets, 3 divers and 3 torpedoes."""
_TANK, _SEATS, _RELOAD, _ENEMY_RELOAD, _DIVER_PAUSE, _DIVER_FRAMES = 200, 6, 5, 10, 5, 30


@dataclass(kw_only=True)
class Sea(Attempt):
    row: int = 0
    column: int = 5
    heading: int = -1
    oxygen: int = _TANK
    aboard: int = 0
    is_afloat: bool = True
    level: int = 0
    """How often it has surfaced."""
    frames: int = 0
    next_shot: int = 0
    next_enemy: int = 20
    next_diver: int = _DIVER_FRAMES
    count: int = 0
    swimmers: NDArray[Any] = field(default_factory=lambda: np.zeros((_MOST_SWIMMERS, 6), np.int8))


@compiled
class Seaquest(Solo[Sea]):
    """Seaquest: fire at fish and submarines, and surface with a diver before the air is gone."""

    glyphs = "@%-.*FSO+D"
    layers = OXYGEN, ABOARD, TRAIL, DIVER, STERN, TORPEDO, BOW, FISH, SUBMARINE, BULLET

    def start(self) -> Sea:
        return Sea()

    def frame(self, state: Sea, action: int) -> None:
        self.admit(state)
        state.column = clamp(state.column + across(action), 0, LAST)
        state.heading = across(action) or state.heading
        state.row = clamp(state.row + downwards(action), 0, LAST - 1)
        if action == FIRE and state.frames >= state.next_shot:
            state.next_shot = state.frames + _RELOAD
            _add(state, TORPEDO, state.row, state.column, state.heading, 0)
        if state.count:
            self.swim(state)
        self.breathe(state)
        state.frames += 1

    def admit(self, state: Sea) -> None:
        """An enemy stays away if another comes towards it in its row."""
        if state.frames == state.next_enemy:
            state.next_enemy += max(1, 20 - state.level)
            heading = random_heading(state.luck)
            kind = SUBMARINE if uniform(state.luck) < 1 / 3 else FISH
            row, is_clear = 1 + below(state.luck, 8), True
            for other in state.swimmers[: state.count]:
                is_enemy = other[_KIND] in (FISH, SUBMARINE)
                is_clear &= not (is_enemy and other[_ROW] == row and other[_HEADING] != heading)
            if is_clear:
                _add(state, kind, row, entrance(heading), heading, _enemy_pause(state))
        if state.frames == state.next_diver:
            state.next_diver += _DIVER_FRAMES
            heading = random_heading(state.luck)
            _add(state, DIVER, 1 + below(state.luck, 8), entrance(heading), heading, _DIVER_PAUSE)

    def swim(self, state: Sea) -> None:
        is_thinned = False
        for kinds in _TURNS:
            for i in range(state.count - 1, -1, -1):
                swimmer = state.swimmers[i]
                if kinds >> int(swimmer[_KIND]) & 1:
                    self.move(state, swimmer, int(swimmer[_KIND]))
                    is_thinned |= swimmer[_KIND] == _GONE
        if is_thinned:
            _close_gaps(state)

    def move(self, state: Sea, swimmer: Buffer, kind: int) -> None:
        is_enemy = kind in (FISH, SUBMARINE)
        if self.touches(state, swimmer) and kind == DIVER:
            return
        if swimmer[_WAIT] > 0:
            swimmer[_WAIT] -= 1
        else:
            swimmer[_WAIT] = _enemy_pause(state) if is_enemy else _DIVER_PAUSE * (kind == DIVER)
            swimmer[_COLUMN] += swimmer[_HEADING]
            if not 0 <= swimmer[_COLUMN] < SIDE:
                swimmer[_KIND] = _GONE
            elif kind == TORPEDO:
                if not _strikes(state, swimmer, FISH):
                    _strikes(state, swimmer, SUBMARINE)
            elif not self.touches(state, swimmer) and is_enemy:
                _strikes(state, swimmer, TORPEDO)
        if kind == SUBMARINE:  # It fires even as it sinks.
            if swimmer[_RELOADING] == 0:
                _add(state, BULLET, swimmer[_ROW], swimmer[_COLUMN], swimmer[_HEADING], 0)
            swimmer[_RELOADING] = (swimmer[_RELOADING] or _ENEMY_RELOAD + 1) - 1

    def touches(self, state: Sea, swimmer: Buffer) -> bool:
        """Whether it meets the bow, and so is picked up or ends the game."""
        if swimmer[_ROW] != state.row or swimmer[_COLUMN] != state.column:
            return False
        if swimmer[_KIND] != DIVER:
            state.is_over |= swimmer[_KIND] != TORPEDO
        elif state.aboard < _SEATS:
            swimmer[_KIND], state.aboard = _GONE, state.aboard + 1
        else:
            return False
        return True

    def breathe(self, state: Sea) -> None:
        """Surfacing costs a diver. A full crew earns the air that is left, and leaves one owing."""
        surfaces = state.row == 0 and not state.is_afloat
        state.is_over |= state.oxygen <= 0 or (surfaces and state.aboard == 0)
        state.is_afloat = state.row == 0
        state.oxygen -= state.row > 0
        if surfaces and state.aboard != 0:
            if state.aboard == _SEATS:
                state.score, state.aboard = state.score + state.oxygen * SIDE // _TANK, 0
            state.oxygen, state.aboard, state.level = _TANK, state.aboard - 1, state.level + 1

    def observe(self, state: Sea, seat: int, out: Buffer) -> None:
        self.mark(out, state.row, state.column, BOW)
        self.mark(out, state.row, state.column - state.heading, STERN)
        for column in range(SIDE):
            gauges = (LAST * SIDE + column) * self.channels
            out[gauges + OXYGEN] = (column + 1) * _TANK <= state.oxygen * SIDE
            out[gauges + ABOARD] = LAST - state.aboard <= column < LAST
        for i in range(state.count):
            kind, row, column, heading = _place(state.swimmers[i])
            self.mark(out, row, column, kind)
            if kind != TORPEDO and kind != BULLET:
                self.mark(out, row, column - heading, TRAIL)


def _place(swimmer: Buffer) -> tuple[int, int, int, int]:
    return int(swimmer[_KIND]), int(swimmer[_ROW]), int(swimmer[_COLUMN]), int(swimmer[_HEADING])


def _enemy_pause(state: Sea) -> int:
    return max(2, 5 - state.level // 2)


def _add(state: Sea, kind: int, row: int, column: int, heading: int, wait: int) -> None:
    swimmer = state.swimmers[state.count]
    swimmer[_KIND], swimmer[_ROW], swimmer[_COLUMN], swimmer[_HEADING] = kind, row, column, heading
    swimmer[_WAIT], swimmer[_RELOADING] = wait, _ENEMY_RELOAD
    state.count += 1


def _close_gaps(state: Sea) -> None:
    kept = 0
    for i in range(state.count):
        for j in range(6):
            state.swimmers[kept, j] = state.swimmers[i, j]
        kept += int(state.swimmers[i, _KIND] != _GONE)
    state.count = kept


def _strikes(state: Sea, swimmer: Buffer, kind: int) -> bool:
    """Whether it meets one of this kind. It and the oldest such are then gone, for a point."""
    for other in state.swimmers[: state.count]:
        is_met = other[_ROW] == swimmer[_ROW] and other[_COLUMN] == swimmer[_COLUMN]
        if is_met and other[_KIND] == kind:
            other[_KIND] = swimmer[_KIND] = _GONE
            state.score += 1
            return True
    return False
