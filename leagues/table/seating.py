"""Who sits where."""

import itertools
from collections.abc import Sequence
from typing import Any

from arena.agents.advice import fitting_agent
from arena.agents.human import HUMAN, Human
from arena.agents.registry import Entrant, agent_spec, find_entrant, printable_name
from arena.games import specs
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.registry import GameSource
from arena.games.specs import Parameter, Spec


def seated(
    source: GameSource, game: Game[Any], named: Sequence[str], seat: int | None, level: int
) -> list[Entrant]:
    """Agents for all seats take them in order. Otherwise a person plays, and agents fill up."""
    texts, seats = list(named), game.seats
    if len(texts) > seats:
        raise InputError(f"{source.identity} has {seats} seat{'s' * (seats > 1)}, not {len(texts)}")
    if seat is not None and not 0 <= seat < seats:
        raise InputError(f"the seats of {source.identity} are numbered from 0 to {seats - 1}")
    if not any(map(is_human, texts)):
        if len(texts) == seats and seat is not None:
            raise InputError("every seat has an agent; name one fewer to take a seat yourself")
        texts = [HUMAN] * (len(texts) < seats) + texts
    if len(texts) < seats:
        agents = [text for text in texts if not is_human(text)] or [fitting_agent(game, level)]
        texts += itertools.islice(itertools.cycle(agents), seats - len(texts))
    if seat is not None:
        texts.insert(seat, texts.pop(next(i for i, text in enumerate(texts) if is_human(text))))

    agents_found = {
        t: find_entrant(t, source, game) for t in dict.fromkeys(texts) if not is_human(t)
    }
    entrants = [
        agents_found.get(text) or _person(text, texts[:i].count(text))
        for i, text in enumerate(texts)
    ]
    by_name: dict[str, Entrant] = {}
    for entrant in entrants:
        if by_name.setdefault(entrant.name, entrant) is not entrant:
            raise InputError(f"two entrants are named {entrant.name!r}")
    return entrants


def is_human(text: str) -> bool:
    spec = agent_spec(text)
    return spec.name == HUMAN and not spec.file


def _person(text: str, earlier: int) -> Entrant:
    options = specs.resolve(HUMAN, [Parameter("name", str, HUMAN)], Spec.parse(text).options)
    name = printable_name(options.get("name", HUMAN)) + f"#{earlier + 1}" * bool(earlier)
    spec = Spec(HUMAN, {"name": name} if name != HUMAN else {})
    return Entrant(name, str(spec), HUMAN, "", Human())
