"""Rated tournaments between game-playing agents. Each name is imported when first used."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arena.agents.external.view import View as View
    from arena.agents.learner import Pace as Pace
    from arena.agents.tabular import Tabular as Tabular
    from arena.agents.tabular import Valued as Valued
    from arena.api.analysis import Analysis as Analysis
    from arena.api.analysis import analyse as analyse
    from arena.api.analysis import exploitability as exploitability
    from arena.api.checks import Check as Check
    from arena.api.checks import check as check
    from arena.api.environments import to_gymnasium as to_gymnasium
    from arena.api.environments import to_pettingzoo as to_pettingzoo
    from arena.api.listing import list_agents as list_agents
    from arena.api.listing import list_games as list_games
    from arena.api.results import export as export
    from arena.api.results import ratings as ratings
    from arena.api.results import read_games as read_games
    from arena.api.reviews import review as review
    from arena.api.serving.start import serve as serve
    from arena.api.tournaments import resume as resume
    from arena.api.tournaments import tournament as tournament
    from arena.api.training import train as train
    from arena.api.tuning import Tuned as Tuned
    from arena.api.tuning import tune as tune
    from arena.api.value_maps import ValueMap as ValueMap
    from arena.api.value_maps import value_map as value_map
    from arena.games.errors import InputError as InputError
    from arena.games.game import CHANCE as CHANCE
    from arena.games.game import OVER as OVER
    from arena.games.game import UNSEEN as UNSEEN
    from arena.games.game import Game as Game
    from arena.games.game import Symmetry as Symmetry
    from arena.games.game import compiled as compiled
    from arena.games.position import Position as Position
    from arena.games.registry import load_game as load_game
    from arena.games.rng import below as below
    from arena.leagues.ratings.results import Results as Results
    from arena.leagues.tournament import Progress as Progress
    from arena.leagues.training.progress import Training as Training
    from arena.reporting.page import report as report
    from arena.terminal.client.start import play as play
    from arena.terminal.client.start import replay as replay

_EXPORTS = {
    "agents.external.view": "View",
    "agents.learner": "Pace",
    "agents.tabular": "Tabular Valued",
    "api.analysis": "Analysis analyse exploitability",
    "api.environments": "to_gymnasium to_pettingzoo",
    "api.checks": "Check check",
    "api.listing": "list_agents list_games",
    "api.results": "export ratings read_games",
    "api.serving.start": "serve",
    "api.reviews": "review",
    "api.tournaments": "resume tournament",
    "api.training": "train",
    "api.tuning": "Tuned tune",
    "api.value_maps": "ValueMap value_map",
    "games.errors": "InputError",
    "games.game": "CHANCE OVER UNSEEN Game Symmetry compiled",
    "games.position": "Position",
    "games.registry": "load_game",
    "games.rng": "below",
    "leagues.ratings.results": "Results",
    "leagues.tournament": "Progress",
    "leagues.training.progress": "Training",
    "reporting.page": "report",
    "terminal.client.start": "play replay",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'arena' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"arena.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
