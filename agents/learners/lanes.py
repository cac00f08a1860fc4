"""For learners whose games are played by servants, a batch each."""

from collections.abc import Sequence

from arena.agents.learner import Arrays, Opponent, grouped, prefixed
from arena.games import servants
from arena.games.servants import Servant


def differ(some: Sequence[Opponent], others: Sequence[Opponent]) -> bool:
    """Sending opponents to lanes, and building their players, is too slow to do for nothing."""
    return [(id(a), share) for a, share in some] != [(id(a), share) for a, share in others]


def lanes_state(lanes: Sequence[Servant]) -> Arrays:
    states = enumerate(servants.call(lanes, "state"))
    return {k: v for number, state in states for k, v in prefixed(f"lane{number}", state).items()}


def restore_lanes(lanes: Sequence[Servant], state: Arrays) -> None:
    for number, lane in enumerate(lanes):
        lane.ask("restore", grouped(state)[f"lane{number}"])
    servants.answers(lanes)
