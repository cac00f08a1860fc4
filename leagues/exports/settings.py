"""The settings that go with each exported game, so that it is rated as in its results file."""

import functools
import json
from dataclasses import replace
from pathlib import Path

from arena.leagues.store import GameRecord, Settings

USUAL = Settings(
    game="", game_spec="", rules="", teams=[0, 1], deterministic=True, scored=False,
    unlike_roles=False, action_type="", seed=0, openings=0, timeout=10.0, format="round-robin",
    games=0, entrants=[], book="", tc=None, margin=0.0, resign=None, draw=None, sprt=None,
    sprt_model="normalized", stages=None, precision=None, reference=None,
)  # fmt: skip
"""What an export means by leaving a setting out. It does not follow changes of the defaults."""
_PUBLIC = (
    "game rules teams deterministic scored unlike_roles reference format entrants anchors openings "
    "book book_hash timeout tc margin resign draw sprt sprt_model"
)
"""No seed is among them, since it would give away deals that are still to come."""


def public(settings: Settings) -> dict[str, object]:
    """Of the entrants only the first is kept, from whose side a match is told."""
    short = vars(replace(settings, entrants=settings.entrants[:1], book=Path(settings.book).name))
    return {name: short[name] for name in _PUBLIC.split() if short[name] != getattr(USUAL, name)}


@functools.lru_cache(64)
def parse_settings(text: str) -> Settings:
    """From the JSON of `public`. Raises ValueError."""
    import pydantic  # Slow to import.

    given = pydantic.TypeAdapter(dict[str, object]).validate_json(text)
    settings = pydantic.TypeAdapter(Settings).validate_python(vars(USUAL) | given)
    sides, test = sorted(set(settings.teams)), settings.sprt
    if sides != [*range(len(sides))] or not settings.entrants or (test and len(test) != 4):
        raise ValueError("not the settings of a run")
    return settings


def to_tag(game: GameRecord, settings: dict[str, object]) -> str:
    """What PGN and SGF have no place for, as JSON in single quotes, which no reader trips on."""
    facts = {"seed": game.seed, "reason": game.reason, "forfeit": game.forfeit}
    text = json.dumps(facts | {"settings": settings}, separators=(",", ":"))
    return text.replace("'", "\\u0027").replace('"', "'")


def from_tag(text: str) -> dict[str, object]:
    return dict(json.loads(text.replace("'", '"'))) if text else {}
