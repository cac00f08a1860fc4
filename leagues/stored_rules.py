"""The rules by which a results file's games were played."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar, cast

from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.registry import GAMES, GameSource, find_game
from arena.games.specs import Spec
from arena.leagues.store import Settings

Rules = TypeVar("Rules")


def stored_game(settings: Settings, spec: str | None) -> tuple[GameSource, Game[Any]]:
    """A results file may come from anyone, so a Python file that it names is not run unasked."""
    if spec is None and Spec.parse(settings.game_spec).file:
        raise InputError(f"to run the rules of {settings.game}, name their file with --game")
    source = find_game(spec or settings.game_spec)
    game = source.build()
    if source.identity == settings.game:
        verify_unedited(settings, source.rules(game), "name the file as it then was with --game")
    if (source.identity, source.rules(game)) != (settings.game, settings.rules):
        raise InputError(
            f"the games were played with {settings.game}, {settings.rules}, "
            f"not {source.identity}, {source.rules(game)}"
        )
    return as_played(source, game, settings)


def verify_unedited(old: Settings, rules: str, advice: str) -> None:
    """Two hashes would tell a user nothing."""
    was, now = (text.partition(" of file ")[2] for text in (old.rules, rules))
    if was and now and was != now:
        raise InputError(
            f"the file of the game {old.game}, or a module that it imports, has been edited "
            f"since its games were stored; {advice}"
        )


def as_played(source: GameSource, game: Game[Any], old: Settings) -> tuple[GameSource, Game[Any]]:
    """With the file's teams. An environment's are inferred, and 0.1.0 inferred fewer."""
    is_same = (source.identity, source.rules(game)) == (old.game, old.rules)
    if not is_same or list(game.team_of) == old.teams:
        return source, game
    build = functools.partial(_with_teams, source.build, tuple(old.teams), old.unlike_roles)
    return replace(source, unverified=build), build()


def _with_teams(
    build: Callable[[], Game[Any]], teams: tuple[int, ...], unlike_roles: bool
) -> Game[Any]:
    game = build()
    game.teams = game.team_of = teams
    game.unlike_roles = unlike_roles
    game.memo["rebuild"] = functools.partial(_with_teams, build, teams, unlike_roles)
    return game


def own_game(settings: Settings, kind: type[Rules], format: str) -> Rules:
    """The rules of a file's games, which must be of the kind that a format is for."""
    spec = Spec.parse(settings.game_spec)
    if spec.file or GAMES.get(spec.name) is not kind:
        raise InputError(f"{format} is for {kind.__name__.lower()}, not {settings.game}; try jsonl")
    return cast(Rules, stored_game(settings, None)[1])
