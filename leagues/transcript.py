"""Writes down the moves of a batch's games, as numbers and in notation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints, Log
from arena.games.game import Game
from arena.games.position import Position, word
from arena.games.rng import mix
from arena.leagues.records import action_type


class Transcriber:
    def __init__(self, game: Game[Any]) -> None:
        self._game, self._type = game, action_type(game.actions)
        self._names = None
        if not game.defines("move_text"):
            names = [word(game.action_name(action)) for action in range(game.actions)]
            self._names = np.array(names, object)

    def transcribe(
        self, log: Log, seeds: Ints
    ) -> tuple[Ints, NDArray[np.object_], NDArray[np.object_]]:
        """The fingerprint, packed actions and notation of the game in each of the first slots."""
        plies = log.plies[: len(seeds)]
        actions = log.actions[: len(seeds), : plies.max()]
        played = np.arange(actions.shape[1]) < plies[:, None]
        flat, ends = actions[played], plies.cumsum().tolist()
        spans = list(map(slice, [0, *ends], ends))

        weights = mix(np.arange(actions.shape[1]))[: actions.shape[1]]
        fingerprints = mix(((actions + 1) * played * weights).sum(axis=1))
        data, size = flat.astype(self._type).tobytes(), self._type.itemsize
        packed = [data[span.start * size : span.stop * size] for span in spans]
        if self._names is None:
            numbers = flat.tolist()
            lines = [self._replay(numbers[s], seed) for s, seed in zip(spans, seeds, strict=True)]
        else:
            names = self._names[flat].tolist()
            lines = [" ".join(names[span]) for span in spans]
        return fingerprints, np.array(packed, object), np.array(lines, object)

    def _replay(self, actions: list[int], seed: int) -> str:
        position, moves = Position(self._game, int(seed)), []
        for action in actions:
            moves.append(position.move_text(action))
            position.replay(action)
        return " ".join(moves)
