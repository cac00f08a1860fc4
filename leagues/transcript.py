"""Writes down the moves of a batch's games, as numbers and in notation."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Batch, Ints
from arena.games.game import Buffer, Game
from arena.games.jit.kernel import Kernel, Slots, States
from arena.games.position import Position, word
from arena.games.rng import digest, mix
from arena.leagues.records import action_type


class Transcriber:
    def __init__(self, game: Game[Any]) -> None:
        self._game, self._type = game, action_type(game.actions)
        self._names, self._spelled = None, functools.cache(game.spelled)
        if not game.defines("move_text"):
            names = [word(game.action_name(action)) for action in range(game.actions)]
            self._names = np.array(names, object)

    def transcribe(
        self, batch: Batch, seeds: Ints
    ) -> tuple[Ints, NDArray[np.object_], NDArray[np.object_]]:
        """The fingerprint, packed actions and notation of the game in each of the first slots."""
        plies, starts = batch.log.plies[: len(seeds)], batch.starts[: len(seeds)]
        actions = batch.log.actions[: len(seeds), : plies.max()]
        played = np.arange(actions.shape[1]) < plies[:, None]
        flat, ends = actions[played], plies.cumsum().tolist()
        spans = list(map(slice, [0, *ends], ends))

        weights = mix(np.arange(actions.shape[1]))[: actions.shape[1]]
        fingerprints = mix(((actions + 1) * played * weights).sum(axis=1))
        for slot in starts.nonzero()[0].tolist():
            fingerprints[slot] ^= digest(starts[slot].encode())
        data, size = flat.astype(self._type).tobytes(), self._type.itemsize
        packed = [data[span.start * size : span.stop * size] for span in spans]
        if self._names is not None:
            names = self._names[flat].tolist()
        elif self._game.defines("spelling"):
            names = self._spell(flat, plies, starts)
        else:
            numbers, games = flat.tolist(), zip(spans, seeds.tolist(), starts, strict=True)
            names = [name for span, *game in games for name in self._replay(numbers[span], *game)]
        lines = [" ".join(names[span]) for span in spans]
        return fingerprints, np.array(packed, object), np.array(lines, object)

    def _spell(self, actions: NDArray[Any], plies: Ints, starts: NDArray[np.object_]) -> list[str]:
        states, codes = States(self._game, len(plies)), actions.astype(np.int64)
        states.restart(np.arange(len(plies)))
        for slot in starts.nonzero()[0].tolist():
            states[slot] = self._game.set_up(starts[slot])
        _spell(self._game, states, plies, codes)
        return list(map(self._spelled, codes.tolist()))

    def _replay(self, actions: list[int], seed: int, start: str) -> list[str]:
        position, moves = Position(self._game, seed, start), []
        for action in actions:
            moves.append(position.move_text(action))
            position.replay(action)
        return moves


@Kernel
def _spell(game: Game[Any], states: Slots, plies: Buffer, moves: Buffer) -> None:
    """Turn the games' actions, which follow each other in `moves`, into their spellings."""
    done = 0
    for slot in range(len(plies)):
        for i in range(done, done + plies[slot]):
            action = moves[i]
            moves[i] = game.spelling(states[slot], action)
            game.apply(states[slot], action)
        done += plies[slot]
