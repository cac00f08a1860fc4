"""Opening a table to play at, and judging stored games."""

import contextlib
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from arena.agents.advice import DEFAULT_LEVEL, LEVELS, Adviser, fitting_agent
from arena.agents.registry import Entrant, find_entrant
from arena.api.results import located, new_file
from arena.games import specs
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.registry import GameSource, find_game
from arena.games.specs import Option
from arena.leagues import review as reviewing
from arena.leagues.lock import locked
from arena.leagues.request import Request
from arena.leagues.review import Verdict
from arena.leagues.store import GameRecord, Store
from arena.leagues.table.scorebook import Scorebook
from arena.leagues.table.seating import is_human, seated
from arena.leagues.table.table import Table

BOT_SECONDS = 600.0
"""Games are untimed; this only ends the wait for a bot that hangs."""
_JUDGE_LEVEL = 7
_LEVEL = specs.Parameter("level", int, None, Option("", 1, len(LEVELS)))


@contextlib.contextmanager
def open_table(
    game: str,
    agents: Sequence[str] = (),
    *,
    seat: int | None = None,
    level: int | None = None,
    out: str | PathLike[str] | None = None,
    seed: int | None = None,
    timeout: float = BOT_SECONDS,
) -> Iterator[Table]:
    if isinstance(agents, str):
        raise InputError(f"agents must be a list of specs, such as [{agents!r}]")
    Request.checked(seed=seed, timeout=timeout)
    chosen = specs.resolve("the", [_LEVEL], {"level": DEFAULT_LEVEL if level is None else level})
    if level is not None and not all(map(is_human, agents)):
        raise InputError("--level chooses the opponent, so name no agent with it")
    source = find_game(game)
    rules = source.build()
    with source.blamed():
        seating = seated(source, rules, agents, seat, chosen["level"])
    path = Path(out).expanduser() if out else new_file(source.identity)
    with locked(path):
        book = Scorebook(path, source, rules, seating, seed)
        with contextlib.closing(Table(source, rules, seating, book, timeout)) as table:
            yield table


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
        source, rules = reviewing.stored_game(settings, game)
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
        with (
            self.source.blamed(),
            contextlib.closing(Adviser(self.game, self.judge.agent)) as adviser,
        ):
            yield from reviewing.judge(self.game, adviser, record, actions)

    def review(self, id_: int) -> list[Verdict]:
        return deque(self.verdicts(id_), maxlen=1)[0]


def review(
    file: str | PathLike[str], id: int, *, agent: str | None = None, game: str | None = None
) -> list[Verdict]:
    """An agent's verdict on each move of a stored game. `game` names rules that are in a file."""
    return Archive.open(file, agent, game).review(id)
