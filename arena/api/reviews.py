"""Judging stored games."""

import contextlib
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from arena.agents.advice import Adviser, fitting_agent
from arena.agents.registry import Entrant, find_entrant
from arena.api.results import located
from arena.games.board.counting import dead_in
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.registry import GameSource
from arena.leagues import review as reviewing
from arena.leagues.review import Verdict
from arena.leagues.store import GameRecord, Store
from arena.leagues.stored_rules import stored_game

_JUDGE_LEVEL = 7


@dataclass(frozen=True)
class Archive:
    """A results file whose games can be played through."""

    path: Path
    source: GameSource
    game: Game[Any]
    judge: Entrant
    last_id: int

    @classmethod
    def open(cls, file: str | PathLike[str], agent: str | None, game: str | None) -> "Archive":
        with Store(path := located(file)) as store:
            settings, last_id = store.settings(), store.last_id()
        if not last_id:
            raise InputError(f"{path} holds no finished game")
        source, rules = stored_game(settings, game)
        level = _JUDGE_LEVEL if rules.compiled else 1 + _JUDGE_LEVEL // 3
        judge = find_entrant(agent or fitting_agent(rules, level), source, rules)
        return cls(path, source, rules, judge, last_id)

    def records(self, ids: Sequence[int]) -> list[GameRecord]:
        with Store(self.path) as store:
            return list(store.games([id_ for id_ in ids if 0 < id_ <= self.last_id]))

    def load(self, id_: int) -> tuple[GameRecord, list[int]]:
        """The game and its actions."""
        if not (found := self.records([id_])):
            raise InputError(f"{self.path} has no game {id_}; its ids go up to {self.last_id:,}")
        with Store(self.path) as store:
            return found[0], store.actions(id_)

    def verdicts(self, id_: int) -> Iterator[list[Verdict]]:
        """More at each step; the last list is whole."""
        record, actions = self.load(id_)
        is_counted = bool(dead_in(self.game, record.ending))
        with (
            self.source.blamed(),
            contextlib.closing(Adviser(self.game, self.judge.agent, is_counted)) as adviser,
        ):
            yield from reviewing.judge(self.game, adviser, record, actions)

    def review(self, id_: int) -> list[Verdict]:
        return deque(self.verdicts(id_), maxlen=1)[0]


def review(
    file: str | PathLike[str], id: int, *, agent: str | None = None, game: str | None = None
) -> list[Verdict]:
    """An agent's verdict on each move of a stored game. `game` names rules that are in a file."""
    return Archive.open(file, agent, game).review(id)
