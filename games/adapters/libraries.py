"""Finds `gym/ID` and `pettingzoo/ID`, and adapts whatever a user's function returns."""

import contextlib
import functools
import importlib
import importlib.metadata
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import gymnasium
import pettingzoo

from arena.games.adapters import traits
from arena.games.adapters.atari import Atari
from arena.games.adapters.environments import AecDriver, Driver, GymDriver, ParallelDriver
from arena.games.adapters.replayed import Replayed
from arena.games.contract import verify_declarations
from arena.games.errors import InputError, summary, unknown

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
        return _game(make(), make, known, spec)


def _make_gym(name: str, options: dict[str, Any]) -> Any:
    with warnings.catch_warnings(action="ignore"):  # Or each copy would repeat them.
        env = gymnasium.make(name, **{"disable_env_checker": True} | options)
    return _Unstuck(env) if name.startswith("MinAtar/") else env


class _Unstuck(gymnasium.Wrapper[Any, Any, Any, Any]):
    """MinAtar carries its sticky action over a reset, so a game would not follow from its seed."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.unwrapped.game.last_action = 0  # type: ignore[attr-defined]
        return super().reset(seed=seed, options=options)


def adapt(env: Any, make: Callable[[], Any], declared: dict[str, Any], name: str) -> Replayed:
    """An environment from a user's function, which is called again whenever another is needed."""
    with _explained(name, None):
        return _game(env, make, traits.Traits(**declared), name)


def _game(env: Any, make: Callable[[], Any], declared: traits.Traits, name: str) -> Replayed:
    game = Replayed(_driver(env), lambda: _driver(make()), declared)
    verify_declarations(game, name)
    game.player(game.start())  # Some environments import or check things only when reset.
    return game


def _driver(env: Any) -> Driver:
    if isinstance(env, gymnasium.Env):
        return GymDriver(env)
    if isinstance(env, pettingzoo.AECEnv):
        return AecDriver(env)
    if isinstance(env, pettingzoo.ParallelEnv):
        return ParallelDriver(env)
    raise InputError(
        "a game must be a subclass of arena.Game, or a function that returns a game of "
        f"Gymnasium, PettingZoo or OpenSpiel, not a {type(env).__name__}"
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
            command = f"{sys.executable} -m pip install '{package}'"
            raise InputError(f"{spec} needs another package: {command}") from error
        raise InputError(f"cannot create {spec}: {summary(error)}") from error
