"""Checks what a training run is asked to be, and squares it with what its folder already holds."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from arena.agents import checkpoints
from arena.agents.checkpoints import RunSettings
from arena.agents.learner import is_solver
from arena.agents.nets.devices import Device
from arena.agents.registry import Entrant, Recipe, find_entrants, find_learner
from arena.games import specs
from arena.games.errors import InputError, unknown
from arena.games.game import Game
from arena.games.memory import require_memory
from arena.games.registry import GameSource, find_game
from arena.games.specs import Option
from arena.leagues.plan import needs_secret_seed
from arena.leagues.training import sameness, upgrades
from arena.leagues.training.ladder import default_anchors
from arena.leagues.training.matchmaking import MAIN, STRATEGIES
from arena.leagues.training.trainee import Trainee, period

MAX_LEARNERS, MAX_FIXED = 16, 32
_POOL, _RATING_GAMES = 32, 200


@dataclass(frozen=True, kw_only=True)
class TrainingRequest:
    """None stands for the stored setting, or else the default."""

    steps: Annotated[int | None, Option("", 1, 10**15)] = None
    minutes: Annotated[float | None, Option("", 0.0001, 10**6)] = None
    seed: Annotated[int | None, Option("", 0, 2**63 - 1)] = None
    league: str | None = None
    device: Device | None = None
    members: list[str] | None = None
    anchors: list[str] | None = None
    every: Annotated[int | None, Option("", 1, 10**15)] = None
    rating_games: Annotated[int | None, Option("", 2, 10**6)] = None
    pool: Annotated[int | None, Option("", 2, 200)] = None

    @classmethod
    def checked(cls, **given: object) -> "TrainingRequest":
        values = {name: value for name, value in given.items() if value is not None}
        request = cls(**specs.resolve("the", specs.parameters(cls), values))
        if request.league is not None and request.league not in STRATEGIES:
            raise unknown("league", request.league, STRATEGIES)
        if len(request.members or ()) + len(request.anchors or ()) > MAX_FIXED:
            raise InputError(f"a league takes at most {MAX_FIXED} anchors and fixed members")
        return request


class Charter(NamedTuple):
    source: GameSource
    game: Game[Any]
    run: RunSettings
    trainees: list[Trainee]
    """Compiled, and at their first step."""
    members: list[Entrant]
    anchors: list[Entrant]
    has_users_learner: bool


def stored(out: Path) -> RunSettings | None:
    is_new = not out.exists() or (out.is_dir() and not any(out.glob("[!.]*")))
    return None if is_new else checkpoints.read_settings(out)


def draw_up(
    game_spec: str,
    learners: Sequence[str],
    asked: TrainingRequest,
    out: Path,
    old: RunSettings | None,
) -> Charter:
    def setting(name: str, default: Any) -> Any:
        value = getattr(asked, name)
        return getattr(old, name, default) if value is None else value

    def verify(**settings: object) -> None:
        if old:
            sameness.verify_kept(out, old, source, **settings)

    if not 1 <= len(learners) <= MAX_LEARNERS:
        raise InputError(f"a league takes 1 to {MAX_LEARNERS} learners, not {len(learners)}")
    if old:
        fixed = [*setting("members", []), *setting("anchors", [])]
        sameness.verify_found(out, old, [game_spec, *learners, *fixed])
        learners = sameness.with_stored_options(learners, old)
    source = find_game(game_spec)
    game, device = source.build(), setting("device", "auto")
    if old:
        source, game = upgrades.game_of(out, source, game)
    recipes = [find_learner(text, source, game) for text in learners]
    members = find_entrants(setting("members", []), source, game)
    anchors = find_entrants(setting("anchors", []), source, game)
    is_secret = needs_secret_seed(game, [*members, *anchors])
    seed = setting("seed", secrets.randbits(62) if is_secret else 0)
    is_lone = len(recipes) == 1 and not members
    facts: dict[str, Any] = {
        "game": source.identity,
        "rules": source.rules(game),
        "learners": [recipe.spec for recipe in recipes],
        "seed": seed,
        "league": setting("league", _default_league(game, recipes, is_lone)),
        "members": [entrant.spec for entrant in members],
    }
    verify(**facts)
    if game.sides == 1 and facts["league"] != "self":
        raise InputError(f"{source.identity} has no opponents, so its league can only be self")

    has_users_learner = any(recipe.kind.file for recipe in recipes)
    kept = sameness.relocated(old.resolved, facts["learners"]) if old else []
    with source.blamed(has_users_learner):
        if old:
            recipes = [find_learner(upgrades.learner_of(text), source, game) for text in kept]
        recipes = [recipe.resolved(game, device) for recipe in recipes]
        facts["legacy_views"] = bool(old and old.legacy_views)
        seen = game.with_legacy_views() if facts["legacy_views"] else game
        trainees = _trainees(recipes, STRATEGIES[facts["league"]].roles, seen, seed, device)
        paces = [trainee.learner.pace for trainee in trainees]
        require_memory(sum(pace.memory for pace in paces), f"a league of {len(paces)} learners")
        is_rated = paces[0].snapshot or not is_lone or facts["league"] != "self"
        every = setting("every", period(paces[0]) if is_rated else 0)
        if every and not old and not anchors:
            anchors = find_entrants(default_anchors(game, paces[0]), source, game)
    facts |= {
        "anchors": [entrant.spec for entrant in anchors],
        "every": every,
        "rating_games": setting(
            "rating_games", min(p.rating_games or _RATING_GAMES for p in paces)
        ),
        "pool": setting("pool", max(_POOL, 4 * len(trainees))),
    }
    verify(**facts)
    if facts["pool"] < 2 * len(trainees):
        raise InputError(f"the pool must hold {2 * len(trainees)}: each learner's newest and best")
    _verify_names(members, anchors, trainees)
    resolved = kept or [recipe.full_spec for recipe in recipes]
    length = old if old and not (asked.steps or asked.minutes) else asked
    facts |= {"steps": length.steps, "minutes": length.minutes, "device": device}
    run = RunSettings(game_spec=source.spec, resolved=resolved, **facts)
    return Charter(source, game, run, trainees, members, anchors, has_users_learner)


def _default_league(game: Game[Any], recipes: Sequence[Recipe], is_lone: bool) -> str:
    if game.invites_bluffs and not (is_lone and is_solver(recipes[0].settings)):
        return "psro"  # It measured least exploitable.
    return "self" if is_lone or game.sides == 1 else "pfsp"


def _trainees(
    recipes: Sequence[Recipe], roles: Sequence[str], game: Game[Any], seed: int, device: str
) -> list[Trainee]:
    trainees = []
    for role in roles:
        for i, recipe in enumerate(recipes):
            copies = sum(other.label == recipe.label for other in recipes[:i])
            name = recipe.label + f"#{copies + 1}" * bool(copies) + f"/{role}" * (role != MAIN)
            trainees.append(Trainee(name, role, recipe.settings, game, seed, device))
    if len({trainee.name for trainee in trainees}) < len(trainees):
        raise InputError("two learners have one name; give each its own with name=")
    for trainee in trainees:
        trainee.start(0)
    return trainees


def _verify_names(members: list[Entrant], anchors: list[Entrant], trainees: list[Trainee]) -> None:
    named: dict[str, str] = {}
    for entrant in (*members, *anchors):
        is_like_snapshot = entrant.name.rpartition("@")[0] in [t.name for t in trainees]
        if named.setdefault(entrant.name, entrant.spec) != entrant.spec or is_like_snapshot:
            raise InputError(f"the name {entrant.name!r} is taken; choose another with name=")
