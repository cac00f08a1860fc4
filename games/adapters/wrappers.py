"""What must be found, or held still, among the wrappers around an environment."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import pettingzoo
from gymnasium import spaces

from arena.games.errors import RulesError

_LEAST_VARIANCE = 1e-6


def layers(env: Any) -> list[Any]:
    """The environment and those within it, outermost first."""
    kinds = gymnasium.Env, pettingzoo.AECEnv, pettingzoo.ParallelEnv
    inner = vars(env).get("env", vars(env).get("aec_env"))
    # One that is no wrapper may still keep another for its own use, with other agents.
    is_wrapper = isinstance(inner, kinds) and env.unwrapped is not env
    return [env, *layers(inner)] if is_wrapper else [env]


def family(env: Any) -> str:
    """Which of PettingZoo's own games lies within, such as "simple_spread", if one does."""
    modules = (kind.__module__.split(".") for kind in type(env.unwrapped).__mro__)
    own = (m for m in modules if m[0] in ("pettingzoo", "mpe2") and "utils" not in m[1])
    return next(own, [""])[-1]


def is_simultaneous(env: Any) -> bool:
    """`is_parallelizable` is trusted only in the library's games. Others copy it from those."""
    if any(isinstance(layer, pettingzoo.ParallelEnv) for layer in layers(env)):
        return True
    return bool(family(env) and env.metadata.get("is_parallelizable"))


def defines_state(env: Any) -> bool:
    """PettingZoo's base classes only raise or pass the call on. Many keep an array by that name."""
    methods = filter(callable, (getattr(layer, "state", None) for layer in layers(env)))
    return any(not method.__module__.startswith("pettingzoo.utils") for method in methods)


def space_of(env: Any, kind: str, name: Any) -> Any:
    """Gymnasium's spaces are attributes, and PettingZoo's are methods of an agent's name."""
    space = getattr(env, f"{kind}_space", None)
    return space(name) if callable(space) else space


def all_spaces(env: Any, names: list[Any]) -> list[Any]:
    asked = itertools.product(layers(env), ("action", "observation"), names)
    return [space for each in asked if (space := space_of(*each)) is not None]


def playable_actions(env: Any, name: Any) -> Any:
    """The action space. ClipAction's has no bounds, so it gives way to that which it clips to."""
    space = space_of(env, "action", name)
    clips = (e for e in _acting_alike(env, name) if isinstance(e, gymnasium.wrappers.ClipAction))
    return next((clip.env.action_space for clip in clips), space)


def _acting_alike(env: Any, name: Any) -> list[Any]:
    """The layers whose actions are those of the outermost."""
    actions = space_of(env, "action", name)
    return [layer for layer in layers(env) if space_of(layer, "action", name) == actions]


def mask_method(env: Any) -> Callable[[], Any] | None:
    """Reads sb3-contrib's `action_masks`, which may be a method, a property or an attribute."""
    changer = None
    for layer in layers(env):
        if hasattr(type(layer), "action_masks") or hasattr(layer, "action_masks"):
            if changer:
                raise RulesError(
                    f"the action_masks of {type(layer).__name__} is not for the actions of its "
                    f"wrapper {changer}; give the wrapper an action_masks() of its own, "
                    "which may return None to allow everything"
                )
            return lambda: mask() if callable(mask := layer.action_masks) else mask
        if not changer and isinstance(layer, gymnasium.Wrapper) and _changes_actions(layer):
            changer = type(layer).__name__
    return None


def _changes_actions(wrapper: Any) -> bool:
    """An ActionWrapper may renumber actions within one space. StickyAction only repeats them."""
    is_sticky = isinstance(wrapper, gymnasium.wrappers.StickyAction)
    translates = isinstance(wrapper, gymnasium.ActionWrapper) and not is_sticky
    return translates or wrapper.action_space != wrapper.env.action_space


def masked_observations(env: Any, name: Any) -> Callable[[Any], Any] | None:
    """Where wrappers flatten or stack a mask, gives an agent's observation from before that."""
    found = [
        (layer, space["action_mask"])
        for layer in _acting_alike(env, name)
        if isinstance(space := space_of(layer, "observation", name), spaces.Dict)
        and "action_mask" in space.spaces
    ]
    layer = next((layer for layer, mask in found if mask == found[-1][1]), env)
    if layer is env:
        return None
    if isinstance(layer, pettingzoo.AECEnv):
        return layer.observe  # type: ignore[no-any-return]
    latest: list[Any] = [None]

    def noting(method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        latest[:] = answer = method(*arguments, **options)
        return answer

    layer.reset, layer.step = (functools.partial(noting, m) for m in (layer.reset, layer.step))
    return lambda name: latest[0] if isinstance(layer, gymnasium.Env) else latest[0][name]


def normalisers(env: Any) -> list[Any]:
    """The wrappers whose running means would make a game depend on those before it."""
    kinds = gymnasium.wrappers.NormalizeObservation, gymnasium.wrappers.NormalizeReward
    return [each for each in layers(env) if isinstance(each, kinds) and each.update_running_mean]


def freeze(wrappers: Sequence[Any], fitted: Sequence[Any]) -> None:
    """Give normalisers for good the statistics of their fitted twins."""
    for wrapper, twin in zip(wrappers, fitted, strict=True):
        name = "obs_rms" if hasattr(twin, "obs_rms") else "return_rms"
        statistics = getattr(twin, name)
        # What never varied would be divided by almost nothing when at last it does.
        statistics.var = statistics.var + (statistics.var < _LEAST_VARIANCE)
        setattr(wrapper, name, statistics)
        wrapper.update_running_mean = False
