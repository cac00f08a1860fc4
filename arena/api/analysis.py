"""Asking an agent about positions."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from arena.agents.agent import DEFAULT_TIMEOUT, ForfeitError, Player, Views
from arena.agents.exploitability import Exploitability, of_agent
from arena.agents.registry import find_entrant
from arena.games import extensive
from arena.games.batch import Batch
from arena.games.errors import InputError
from arena.games.game import CHANCE, OVER, Game
from arena.games.lines import cause, read_line
from arena.games.position import Position
from arena.games.registry import GameSource, find_game
from arena.games.rng import streams
from arena.games.textfile import numbered_lines, read_text
from arena.leagues.request import Request


@dataclass(frozen=True)
class Analysis:
    position: str
    """The moves that lead to it, with any that chance added, or "start"."""
    seat: int
    move: str
    value: float | None
    """The return that the mover expects, if the agent has an opinion."""
    proven: bool
    """Whether the value is exact."""
    simulations: int | None
    """For alpha-beta, the positions visited."""
    front: list[list[float]] | None = None
    """For several objectives, the vector returns that no other found outdoes."""
    lines: list[str] | None = None
    """The moves to each of those."""
    objectives: list[str] | None = None
    """Their names."""
    note: str = ""
    """Why there is no move, where the game is over. The seat is then OVER."""

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        unused: tuple[str, ...] = () if self.front else ("front", "lines", "objectives")
        unused += () if self.note else ("note",)
        return {name: value for name, value in vars(self).items() if name not in unused}


def analyse(
    game: str,
    agent: str,
    *,
    moves: str | None = None,
    positions: str | PathLike[str] | Sequence[str] | None = None,
    seed: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
) -> list[Analysis]:
    """The agent's move in the position after `moves`, or in each of `positions`.

    A position is a line of moves with spaces between, "start", or in chess a FEN. `positions`
    is a list of them or a file with one a line. Where chance is to move, `seed` decides.
    """
    Request.checked(seed=seed, timeout=timeout)
    source = find_game(game)
    rules = source.build()
    lines = _lines(moves, positions)
    with source.blamed():
        asked = [_position(rules, where, line, seed) for where, line in lines]
        notes = [
            f"the game is over after these moves{cause(position)}" if position.is_over else ""
            for position, _ in asked
        ]
    if all(notes) and notes:
        raise InputError(lines[0][0] + notes[0])
    for (where, _), note in zip(lines, notes, strict=True):
        if note:
            logging.getLogger("arena").warning("%s%s", where, note)
    going = [(position, name) for position, name in asked if not position.is_over]
    found = iter(consult(source, rules, agent, going, seed, timeout))
    return [
        Analysis(name, OVER, "", None, False, None, note=note) if note else next(found)
        for (_, name), note in zip(asked, notes, strict=True)
    ]


def consult(
    source: GameSource,
    game: Game[Any],
    agent: str,
    asked: Sequence[tuple[Position, str]],
    seed: int,
    timeout: float,
) -> list[Analysis]:
    """Each position comes with its name."""
    entrant = find_entrant(agent, source, game)
    with source.blamed(), contextlib.closing(entrant.agent.player(game)) as player:
        width = max(1, min(player.width, len(asked)))
        batch, found = Batch(game, width), list[Analysis]()
        player.act(Views(batch, np.zeros(0, np.int64)))  # Compiles before any clock starts.
        for start in range(0, len(asked), width):
            found += _ask(player, batch, asked[start : start + width], seed, timeout)
        return found


def exploitability(
    game: str, agent: str, *, samples: int = 100, seed: int = 0, timeout: float = DEFAULT_TIMEOUT
) -> Exploitability:
    """What a best response gains against the agent in a small game, averaged over the seats.

    An agent that cannot state its probabilities is asked `samples` times in each situation.
    """
    Request.checked(samples=samples, seed=seed, timeout=timeout)
    source = find_game(game)
    rules = source.build()
    with source.blamed():
        if obstacle := extensive.obstacle(rules):
            raise InputError(f"{source.identity} has no exact exploitability, as it {obstacle}")
        try:
            tree = extensive.unfold(rules)
        except extensive.TooLargeError as error:
            problem = f"{source.identity} is too large for exact exploitability: {error}"
            raise InputError(problem) from None
        try:
            return of_agent(tree, find_entrant(agent, source, rules).agent, samples, seed, timeout)
        except ForfeitError as error:
            raise InputError(f"the agent gave no move: {error}") from None


def _lines(
    moves: str | None, positions: str | PathLike[str] | Sequence[str] | None
) -> list[tuple[str, str]]:
    """Each line, after words that say where it stands."""
    if positions is None:
        return [("", moves or "start")]
    if moves is not None:
        raise InputError("give either moves or positions, not both")
    if not isinstance(positions, str | PathLike):
        return [(f"position {number}: ", line) for number, line in enumerate(positions, 1)]
    numbered = numbered_lines(read_text(Path(positions).expanduser()))
    lines = [(f"{positions}, line {number}: ", line) for number, line in numbered]
    if not lines:
        raise InputError(f"{positions} holds no positions")
    return lines


def _position(game: Game[Any], where: str, line: str, seed: int) -> tuple[Position, str]:
    try:
        (position, played), rng = read_line(game, line, seed), streams(seed).data
    except InputError as error:
        raise type(error)(f"{where}{error}") from None
    while position.seat == CHANCE:
        action = game.random_action(position.state, rng)
        played.append(position.move_text(action))
        position.replay(action)
    set_up = [position.start, *["moves"] * bool(played)] if position.start else []
    return position, " ".join(set_up + played) or "start"


def _ask(
    player: Player, batch: Batch, asked: Sequence[tuple[Position, str]], seed: int, timeout: float
) -> Iterator[Analysis]:
    slots = np.arange(len(asked))
    for slot, (position, _) in enumerate(asked):
        batch.load(slot, position)
    player.reset(slots, np.full(len(slots), seed))
    views = Views(batch, slots, timeout)
    try:
        player.prepare(views)
        decisions = player.act(views)
    except ForfeitError as error:  # Players that can fail take one game at a time.
        raise InputError(f"the agent gave no move at {asked[0][1]}: {error}") from None
    for slot, (position, line) in enumerate(asked):
        game, actions = position.game, np.ravel(decisions.actions[slot]).tolist()
        actions = (
            actions[: game.action_bounds[position.seat].low.size] if game.continuous else actions
        )
        if actions[0] not in position.legal_actions:
            raise InputError(f"the agent gave the illegal move {actions[0]} at {line}")
        value, proven, simulations = (
            None if column is None else column[slot].item()
            for column in (decisions.values, decisions.proven, decisions.simulations)
        )
        move = " ".join(map(position.move_text, actions))
        found = Analysis(line, position.seat, move, value, bool(proven), simulations)
        if points := player.front(slot):
            names = game.objective_names or [f"objective {i}" for i in range(game.objectives)]
            front, lines = [p.returns for p in points], [_written(position, p.line) for p in points]
            found = replace(found, front=front, lines=lines, objectives=list(names))
        yield found


def _written(position: Position, actions: list[int]) -> str:
    """The seats' own moves."""
    position, moves = position.copy(), list[str]()
    for action in actions:
        moves += [position.move_text(action)] * (position.seat != CHANCE)
        position.replay(action)
    return " ".join(moves)
