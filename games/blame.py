"""Says whose code raised an error: the game's, a bot's, a learner's, a library's or Arena's."""

import contextlib
import sys
import traceback
from collections.abc import Iterator
from types import FrameType

from arena.games.errors import (
    IllegalMoveError,
    InputError,
    RulesError,
    RunError,
    UnknownMoveError,
    summary,
)
from arena.games.game import Game
from arena.games.tracebacks import is_users, module_of, place

_LOADERS = "arena.games.userfile", "arena.games.modules", "arena.games.specs"


@contextlib.contextmanager
def blamed(game: str | None, learner: bool = False) -> Iterator[None]:
    """Explain what goes wrong inside, if a `game` that is not ours or a user's `learner` runs."""
    try:
        yield
    except (Exception, SystemExit) as error:
        is_suspect = (game or learner) and not isinstance(error, OSError | MemoryError | SystemExit)
        if is_explained(error) or not (place(error) or is_suspect):
            raise
        raise explained(error, game, learner) from error


def is_explained(error: BaseException) -> bool:
    """A move that a user's code got wrong is not, until its line is named."""
    is_slip = isinstance(error, IllegalMoveError | UnknownMoveError) and place(error)
    return isinstance(error, InputError | RunError) and not is_slip


def explained(
    error: BaseException, game: str | None = None, learner: bool = False
) -> BaseException:
    """The error itself, or one to show in its place if nobody expected it."""
    if is_explained(error):
        return error
    frames, problem = _frames(error), summary(error)
    if isinstance(error, AttributeError) and isinstance(error.obj, memoryview):
        problem += "; `rng` has no methods, so draw with `arena.below(rng, n)`"
    is_compiled = game and frames and module_of(frames[-1]).startswith("arena.games.jit.")
    if place(error) and learner and not is_games(error):
        return InputError(f"the learner failed: {problem}")
    if place(error) or is_compiled:
        return RulesError(f"the game {f'{game} ' if game else ''}failed: {problem}")
    library = _library(error)
    failure = f"the library {library} failed" if library else "Arena failed"
    if learner:
        return InputError(f"{failure}, perhaps on what the learner gave it: {problem}")
    if game:
        return RulesError(f"{failure} on the game {game}: {problem}; try `arena check`")
    return RunError(f"{failure}: {problem}; --debug shows where")


def is_games(error: BaseException) -> bool:
    """Whether it came from a game's own code, which may share a file with a bot or learner."""
    caller = ""
    for frame in _frames(error):
        if is_users(frame):
            is_called_as_game = caller.startswith("arena.games.") and caller not in _LOADERS
            if is_called_as_game or isinstance(frame.f_locals.get("self"), Game):
                return True
        elif module_of(frame).startswith("arena."):
            caller = module_of(frame)
    return False


def _library(error: BaseException) -> str | None:
    """The one that Arena last called. Native code has no frames, but its errors have a home."""
    packages = [module_of(frame).partition(".")[0] for frame in _frames(error)]
    while "arena" in packages:
        del packages[: packages.index("arena") + 1]
    packages.append(type(error).__module__.partition(".")[0])
    return next((p for p in packages if p != "arena" and p not in sys.stdlib_module_names), None)


def _frames(error: BaseException) -> list[FrameType]:
    return [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
