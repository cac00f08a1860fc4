"""Finds `gym/ID` and `pettingzoo/ID`, and adapts whatever a user's function returns."""

import contextlib
import functools
import importlib
import importlib.metadata
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import gymnasium
import pettingzoo

from arena.games.adapters import traits, trials, wrappers
from arena.games.adapters.atari import Atari
from arena.games.adapters.environments import AecDriver, Driver, GymDriver, ParallelDriver
from arena.games.adapters.generators import Generators
from arena.games.adapters.replayed import Replayed
from arena.games.contract import verify_declarations
from arena.games.errors import InputError, MissingPackageError, summary, unknown

_REGISTRARS = {
    "gym/ALE/": ("ale_py", "ale-py"),
    "gym/MinAtar/": ("minatar.gym", "minatar"),
    "pettingzoo/mpe/": ("mpe2", "mpe2"),
}
"""Packages that register games, by module and distribution."""


def catalogue() -> list[str]:
    """The specs of the games that are registered without loading Atari."""
    with contextlib.suppress(ImportError):
        importlib.import_module("mpe2")
    zoo = dict.fromkeys([*pettingzoo.aec_registry, *pettingzoo.parallel_registry])
    return [f"pettingzoo/{name}" for name in zoo] + [f"gym/{name}" for name in gymnasium.registry]


def origin(spec: str) -> str:
    """The packages that hold the rules, with their versions."""
    names = ["gymnasium" if spec.startswith("gym/") else "pettingzoo"]
    names += [name for prefix, (_, name) in _REGISTRARS.items() if spec.startswith(prefix)]
    with _explained(spec, names[-1]):
        return " and ".join(f"{name} {importlib.metadata.version(name)}" for name in names)


def load(spec: str, options: dict[str, Any], declared: dict[str, Any]) -> Replayed:
    for prefix, (module, distribution) in _REGISTRARS.items():
        if spec.startswith(prefix):
            with _explained(spec, distribution):
                getattr(importlib.import_module(module), "register_envs", lambda: None)()
    library, _, name = spec.partition("/")
    if library == "gym" and name not in gymnasium.registry:  # MO-Gymnasium's names have no prefix.
        with contextlib.suppress(ImportError), warnings.catch_warnings(action="ignore"):
            importlib.import_module("mo_gymnasium")
    if library == "gym" and name in gymnasium.registry:
        make, package = functools.partial(_make_gym, name, options), None
    elif library == "pettingzoo" and name in pettingzoo.aec_registry | pettingzoo.parallel_registry:
        kind = "parallel" if name in pettingzoo.parallel_registry else "aec"
        make = functools.partial(pettingzoo.make, kind, name, **options)
        package = f"pettingzoo[{name.partition('/')[0]}]"
    else:
        raise unknown("game", spec, catalogue())
    known = replace(traits.known(name, options), **declared)
    with _explained(spec, package):
        if name.startswith("ALE/") and "obs_type" not in options:
            return Atari(name, options, known)
        drive = functools.partial(_driver, make, is_tidy=_is_tidy(spec))
        return _game(drive(), drive, known, spec)


def _is_tidy(spec: str) -> bool:
    """Whether the library's game is known to draw on nothing but the seed of its reset."""
    if spec.startswith("pettingzoo/"):
        return True
    maker = gymnasium.spec(spec.removeprefix("gym/")).entry_point
    return str(maker).startswith(("gymnasium.", "minatar.", "ale_py."))


def _make_gym(name: str, options: dict[str, Any]) -> Any:
    env = gymnasium.make(name, **{"disable_env_checker": True} | options)
    return _Unstuck(env) if name.startswith("MinAtar/") else env


class _Unstuck(gymnasium.Wrapper[Any, Any, Any, Any]):
    """MinAtar carries its sticky action over a reset, so a game would not follow from its seed."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.unwrapped.game.last_action = 0  # type: ignore[attr-defined]
        return super().reset(seed=seed, options=options)


def adapt(env: Any, make: Callable[[], Any], declared: dict[str, Any], name: str) -> Replayed:
    """An environment from a user's function, which is called again whenever another is needed."""
    _kind(env)  # This one is not played, as it was made from unseeded generators.
    with _explained(name, None):
        first = _driver(make)
        if first.env.unwrapped is env.unwrapped:
            raise InputError(
                f"{name} must make a new environment at each call, as games are played side by side"
            )
        if fitted := wrappers.normalisers(first.env):
            list(trials.random_games(first))
            wrappers.freeze(fitted, fitted)
        found = traits.Traits() if "teams" in declared else _teams(first)
        drive = functools.partial(_driver, make, fitted)
        return _game(first, drive, replace(found, **declared), name)


def _teams(driver: Driver) -> traits.Traits:
    if len(driver.names) == 1:
        return traits.Traits()
    if family := wrappers.family(driver.env):
        return traits.teams_within(family)
    with contextlib.suppress(Exception):  # Play will meet it again, and say which moves lead there.
        if trials.is_cooperative(driver):
            return traits.Traits(teams="all")
    return traits.Traits()


def _game(first: Driver, drive: Callable[[], Driver], known: traits.Traits, name: str) -> Replayed:
    game = Replayed(first, drive, known)
    verify_declarations(game, name)
    game.player(game.start())  # Some environments import or check things only when reset.
    return game


def _driver(make: Callable[[], Any], fitted: Sequence[Any] = (), is_tidy: bool = False) -> Driver:
    """Each is made from the same seed, so that all have the same maze, if they draw one."""
    generators = None if is_tidy else Generators()
    with warnings.catch_warnings(action="ignore"):  # Or each copy would repeat them.
        with generators or contextlib.nullcontext():
            env = make()
        if fitted:
            wrappers.freeze(wrappers.normalisers(env), fitted)
        return _kind(env)(env, generators)


def _kind(env: Any) -> type[GymDriver | AecDriver | ParallelDriver]:
    if isinstance(env, gymnasium.Env):
        return GymDriver
    if isinstance(env, pettingzoo.AECEnv):
        return AecDriver
    if isinstance(env, pettingzoo.ParallelEnv):
        return ParallelDriver
    hint = ""
    if hasattr(env, "num_envs"):
        hint = "; give a single environment, as Arena makes its own batches"
    elif any(kind.__module__ == "gym.core" for kind in type(env).__mro__):
        hint = "; write `import gymnasium as gym`, and its old `reset` and `step` may stay"
    raise InputError(
        "a game must be a subclass of arena.Game, or a function that returns a game of "
        f"Gymnasium, PettingZoo or OpenSpiel, not a {type(env).__name__}{hint}"
    )


@contextlib.contextmanager
def _explained(spec: str, package: str | None) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern the libraries' own code.
            yield
    except InputError:
        raise
    except Exception as error:
        missing = error if isinstance(error, ImportError) else error.__cause__
        if isinstance(missing, ImportError) and package:
            raise MissingPackageError(f"{spec} needs another package", package) from error
        raise InputError(f"cannot create {spec}: {summary(error)}") from error
