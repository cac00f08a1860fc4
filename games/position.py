"""One game in progress, for Python code: every move is checked."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from arena.games import controls
from arena.games.errors import AmbiguousMoveError, IllegalMoveError, InputError, UnknownMoveError
from arena.games.game import CHANCE, OVER, Game


class Position:
    """A playable world. It runs the rules interpreted, so it never waits for the compiler."""

    def __init__(self, game: Game[Any], seed: int = 0, start: str = "") -> None:
        """`start` is for the game's `set_up`, such as a FEN."""
        if isinstance(game, str):
            raise InputError(f"Position takes a game, not a spec: pass arena.load_game({game!r})")
        self.game, self.seed, self.start = game, seed, start
        self.state = game.set_up(start) if start else game.start()
        self.history: list[int] = []
        self.movers: list[int] = []
        """Who played each action of the history."""
        game.seed(self.state, seed)

    @property
    def seat(self) -> int:
        """The seat to move, `CHANCE` or `OVER`."""
        at_limit = len(self.history) >= self.game.max_plies
        return OVER if at_limit else self.game.player(self.state)

    @property
    def is_over(self) -> bool:
        return self.seat == OVER

    @property
    def legal_actions(self) -> list[int]:
        return [] if self.is_over else legal_actions(self.game, self.state)

    @property
    def chances(self) -> dict[int, float]:
        """The probability of each outcome, if chance is to move."""
        outcomes = self.legal_actions if self.seat == CHANCE else []
        weights = {action: self.game.probability(self.state, action) for action in outcomes}
        total = sum(weights.values())
        return {action: weight / total for action, weight in weights.items()}

    @property
    def returns(self) -> list[float]:
        """Each seat's rewards so far."""
        return [float(self.game.returns(self.state, seat)) for seat in range(self.game.seats)]

    @property
    def public_plies(self) -> int:
        """How many of the first moves are by now known to all."""
        game = self.game
        sealed = None if game.hidden else game.commitments(self.state) if game.secret else 0
        return 0 if sealed is None else len(self.history) - sealed

    def observation(self, seat: int) -> NDArray[np.float32]:
        return observation(self.game, self.state, seat)

    def text(self, seat: int) -> str:
        return self.game.text(self.state, seat)

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.game, twin.seed, twin.state = self.game, self.seed, self.game.copy(self.state)
        twin.start, twin.history, twin.movers = self.start, self.history[:], self.movers[:]
        return twin

    def play(self, action: int) -> None:
        if action not in self.legal_actions:
            raise IllegalMoveError(f"action {action!r} is not legal here")
        self.replay(int(action))

    def replay(self, action: int) -> None:
        """Play an action that a referee has already checked."""
        self.movers.append(self.game.player(self.state))
        self.game.apply(self.state, action)
        self.history.append(action)

    def seen_by(self, seat: int) -> list[int]:
        """The actions of the history that the seat played or saw."""
        replay, seen, public = Position(self.game, self.seed, self.start), [], self.public_plies
        for ply, (action, mover) in enumerate(zip(self.history, self.movers, strict=True)):
            if ply < public or witnesses(self.game, replay.state, action, mover, seat):
                seen.append(action)
            replay.replay(action)
        return seen

    def move_text(self, action: int) -> str:
        return word(self.game.move_text(self.state, action))

    def parse(self, text: str) -> int:
        """The legal action that `text` names, or `#7` numbers. Case and spaces seldom matter."""
        if self.is_over:
            raise IllegalMoveError(f"{text!r} comes after the end of the game")
        if self.game.continuous:
            return controls.parse(text)
        if len(meant := self.game.meanings(self.state, text) or []) == 1:
            return meant[0]
        names = {action: self.move_text(action) for action in self.legal_actions}
        for form in (word, _squeezed, _folded):
            typed = form(text)
            if found := meant or [action for action, name in names.items() if form(name) == typed]:
                break
        found = found or [action for action in names if typed == f"#{action}"]
        if len(found) == 1:
            return found[0]
        if found:
            meanings = _some([f"{names[action]} (#{action})" for action in found])
            raise AmbiguousMoveError(f"{text!r} is ambiguous; it may mean: {meanings}")
        game, legal = self.game, _some(list(names.values()))
        is_known = any(_folded(game.action_name(a)) == typed for a in range(game.actions))
        is_known &= not game.defines("move_text")
        begun = [name for name in names.values() if typed and _folded(name).startswith(typed)]
        if len(begun) > 1 and not is_known:
            raise AmbiguousMoveError(f"{text!r} is ambiguous; it may mean: {_some(begun)}")
        # Notation that depends on the position cannot be listed, so only its letters are checked.
        letters = set("".join(map(_folded, names.values())) + "abcdefgh0123456789")
        if game.defines("meanings"):
            is_known = game.meanings(self.state, text) is not None
        elif game.defines("move_text"):
            is_known = bool(typed) and set(typed) <= letters
        if is_known:
            raise IllegalMoveError(f"{text!r} is not legal here; legal moves: {legal}")
        raise UnknownMoveError(f"{text!r} is not a move of this game; legal moves: {legal}")


def witnesses(game: Game[Any], state: Any, action: int, mover: int, seat: int) -> bool:
    """Whether the seat sees the action as it is played."""
    return mover == seat or game.perceive(state, action, seat) == action


def _squeezed(notation: str) -> str:
    return word(notation).replace("_", "")


def _folded(notation: str) -> str:
    return _squeezed(notation).lower()


def _some(names: list[str]) -> str:
    return " ".join(names[:12]) + (" ..." if len(names) > 12 else "")


def legal_actions(game: Game[Any], state: Any) -> list[int]:
    if game.continuous:
        return range(game.actions)  # type: ignore[return-value]
    moves = game.move_buffer()
    count = game.legal(state, moves)
    return list(moves[:count])


def observation(game: Game[Any], state: Any, seat: int) -> NDArray[np.float32]:
    planes = np.zeros(game.observation_shape, np.float32)
    game.observe(state, seat, planes.reshape(-1))
    return planes


def word(notation: str) -> str:
    """Notation without white space, so that a line of moves can be split again."""
    return "_".join(notation.split()) or "_"
