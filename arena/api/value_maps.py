"""What an agent does, and expects, on each cell of a game's map."""

from dataclasses import dataclass
from typing import Any

from arena.agents.agent import DEFAULT_TIMEOUT
from arena.api.analysis import consult
from arena.games.errors import InputError
from arena.games.game import CHANCE
from arena.games.position import Position
from arena.games.puzzles.chart import Chart
from arena.games.registry import find_game
from arena.leagues.request import Request


@dataclass(frozen=True)
class ValueMap:
    """Each is a list of rows. Cells on which the agent never has to move hold None."""

    terrain: list[list[str]]
    moves: list[list[str | None]]
    values: list[list[float | None]]
    """The return that it expects from there on, if it has an opinion."""


def value_map(
    game: str, agent: str, *, seed: int = 0, timeout: float = DEFAULT_TIMEOUT
) -> ValueMap:
    """Ask the agent about each cell, as the shortest walk there finds it."""
    Request.checked(seed=seed, timeout=timeout)
    source = find_game(game)
    if not isinstance(rules := source.build(), Chart):
        raise InputError(f"{source.identity} is not played on a map, as gridworld is")
    reached = _walks(rules)
    answers = consult(
        source, rules, agent, [(p, "a cell") for p in reached.values()], seed, timeout
    )
    cells, start = range(len(rules.terrain)), rules.start()
    moves, values = dict.fromkeys(cells), dict.fromkeys(cells)
    for (cell, position), answer in zip(reached.items(), answers, strict=True):
        moves[cell] = answer.move
        values[cell] = None if answer.value is None else answer.value - position.returns[0]

    def rows(by_cell: Any) -> Any:
        return [
            [by_cell[c] for c in cells[at : at + rules.columns]] for at in cells[:: rules.columns]
        ]

    return ValueMap(rows([rules.label(start, cell) for cell in cells]), rows(moves), rows(values))


def _walks(game: Chart[Any]) -> dict[int, Position]:
    reached, queue = dict[int, Position](), [Position(game)]
    for position in queue:
        if position.seat == CHANCE or (
            not position.is_over and reached.setdefault(position.state.cell, position) is position
        ):
            for action in position.legal_actions:
                queue.append(position.copy())
                queue[-1].replay(action)
    return reached
