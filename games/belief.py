"""All that one seat knows, in a form from which worlds can be drawn and which holds no secret."""

from dataclasses import dataclass
from typing import Any

from arena.games import leaks, reconstruction
from arena.games.game import Game
from arena.games.position import Position
from arena.games.reconstruction import Moment, Reconstruction
from arena.games.rng import Rng


@dataclass(frozen=True)
class Belief:
    seat: int
    concealed: Any = None
    """The state without what the seat cannot know, if the game can make one."""
    moments: list[Moment] | None = None
    """Otherwise, the seat's own history."""

    @classmethod
    def of_state(cls, game: Game[Any], state: Any) -> "Belief":
        seat, concealed = game.player(state), game.copy(state)
        game.conceal(concealed, seat)
        return cls(seat, concealed)

    @classmethod
    def of_history(cls, position: Position) -> "Belief":
        return cls(position.seat, moments=reconstruction.memories(position, position.seat))

    def world(self, game: Game[Any], rng: Rng) -> Any:
        """A state in which the seat is to move and sees what it sees now."""
        if self.moments:
            return Reconstruction(game, self.seat, self.moments, rng).world()
        state = game.copy(self.concealed)
        game.determinize(state, self.seat, rng)
        return state


def samples_itself(game: Game[Any]) -> bool:
    """Whether `conceal` and `determinize` are all it takes; with no secrets, they do nothing."""
    return not game.secrecy or (game.defines("conceal") and not _leak(game))


def _leak(game: Game[Any]) -> leaks.Leak | None:
    """Arena's own games are left to its tests."""
    if _leak not in game.memo:
        is_tried = not type(game).__module__.startswith("arena.") and not game.opacity
        game.memo[_leak] = leaks.find_leak(game, leaks.TRIAL_PLIES) if is_tried else None
    return game.memo[_leak]  # type: ignore[no-any-return]


def obstacle(game: Game[Any]) -> str | None:
    """Why worlds cannot be sampled for this game, or None if they can."""
    if game.opacity or samples_itself(game):
        return game.opacity
    if game.defines("conceal"):
        return str(_leak(game))
    if obstacle not in game.memo:
        game.memo[obstacle] = reconstruction.obstacle(game)
    return game.memo[obstacle]  # type: ignore[no-any-return]
