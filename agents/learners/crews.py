"""Which seats share a net, and whose views a central critic has."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from arena.agents.nets.blueprint import ActionBlueprint
from arena.games.batch import Ints
from arena.games.game import Game


def roles(game: Game[Any], is_shared: bool) -> list[int]:
    """By seat. Teams that are unlike never share one."""
    if not is_shared:
        return list(range(game.seats))
    return list(game.team_of) if game.unlike_roles else [0] * game.seats


def mates(game: Game[Any], is_central: bool) -> Ints:
    """[seats, others]: whose views each seat's critic has too. A small team's come round."""
    teams = np.array(game.team_of)
    size, table = int(np.bincount(teams).max()) if is_central else 1, []
    for seat, team in enumerate(teams):
        members = np.flatnonzero(teams == team)
        table.append(np.resize(np.roll(members, -members.searchsorted(seat)), size)[1:])
    return np.array(table)


def critic_of(actor: ActionBlueprint, views: int, state: int) -> ActionBlueprint:
    """With a global `state` of so many numbers, it reads that after the seat's own view."""
    critic = replace(actor, actions=1, continuous=False, views=views)
    if state:
        return replace(critic, kind="mlp", shape=[math.prod(actor.shape) + state], views=1)
    if actor.kind == "mlp":
        return replace(critic, shape=[views * math.prod(actor.shape)], views=1)
    return critic


def movers(game: Game[Any]) -> int:
    """In one step."""
    return game.seats if game.simultaneous else 1
