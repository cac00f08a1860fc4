"""Keeps a stored run as it was begun, where Arena's defaults have changed since."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from arena.agents.checkpoints import RESULTS
from arena.games.game import Game
from arena.games.registry import GameSource
from arena.games.specs import Spec
from arena.leagues.store import Store
from arena.leagues.stored_rules import as_played

_CENTRAL = "mappo", "happo", "hatrpo", "maddpg"


def game_of(folder: Path, source: GameSource, game: Game[Any]) -> tuple[GameSource, Game[Any]]:
    if (folder / RESULTS).exists():
        with Store(folder / RESULTS) as store:
            if not store.is_blank():
                return as_played(source, game, store.settings())
    return source, game


def learner_of(resolved: str) -> str:
    """The critics of 0.1.0 read no global state, and had no option for it."""
    spec = Spec.parse(resolved)
    if spec.file or spec.name not in _CENTRAL:
        return resolved
    return str(replace(spec, options={"state": "false"} | spec.options))
