"""What a tournament may be asked, with each value checked on its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from arena.agents.clock import LONGEST, TimeControl
from arena.games import specs
from arena.games.errors import InputError
from arena.games.specs import Option
from arena.leagues.adjudication import Draw, Resign
from arena.leagues.book import is_book
from arena.leagues.ratings.sprt import Sprt
from arena.leagues.schedule import MAX_GAMES

Numbers = TypeVar("Numbers", Sprt, Resign, Draw)


@dataclass(frozen=True, kw_only=True)
class Request:
    """None stands for the stored setting, or else the default. Lists of numbers are as stored."""

    games: Annotated[int | None, Option("", 1, MAX_GAMES)] = None
    seed: Annotated[int | None, Option("", 0, 2**63 - 1)] = None
    openings: Annotated[int | None, Option("", 0, 1000)] = None
    book: str | None = None
    timeout: Annotated[float | None, Option("", 0.001, LONGEST)] = None
    tc: str | None = None
    margin: Annotated[float | None, Option("", 0, 3600)] = None
    resign: Any = None
    draw: Any = None
    sprt: Any = None
    sprt_model: Literal["normalized", "logistic", "bayesian"] | None = None
    format: str | None = None
    stages: Annotated[int | None, Option("", 1, 10_000)] = None
    precision: Annotated[float | None, Option("", 0.01, 10_000)] = None
    anchors: Any = None
    workers: Annotated[int | None, Option("", 1, 1024)] = None
    samples: Annotated[int | None, Option("", 1, 10**6)] = None

    @classmethod
    def checked(cls, **given: object) -> "Request":
        values = {name: value for name, value in given.items() if value is not None}
        if is_book(openings := values.get("openings")):
            values |= {"openings": 0, "book": str(Path(str(openings)).expanduser().absolute())}
        elif openings is not None:
            values |= {"openings": 0 if str(openings).lower() == "none" else openings, "book": ""}
        if "tc" in values:
            values["tc"] = str(TimeControl.parse(str(values["tc"])))
        lists: dict[str, Any] = {
            "anchors": values.pop("anchors", None),
            "resign": _numbers(Resign, values.pop("resign", None)),
            "draw": _numbers(Draw, values.pop("draw", None)),
            "sprt": _numbers(Sprt, values.pop("sprt", None)),
        }
        return cls(**specs.resolve("the", specs.parameters(cls), values) | lists)


def _numbers(kind: type[Numbers], given: Any) -> list[float] | None:
    """From text such as "0,5", or from a list."""
    if given is None:
        return None
    name, known = kind.__name__.lower(), specs.parameters(kind)
    items = given if isinstance(given, list | tuple) else str(given).split(",")
    if not len(known) - len(kind._field_defaults) <= len(items) <= len(known):
        usage = ",".join(field.upper() for field in kind._fields)
        raise InputError(f"{name} is written {usage}, not {given!r}")
    texts = {field: str(item).strip() for field, item in zip(kind._fields, items, strict=False)}
    numbers = kind(**specs.resolve(name, known, texts))
    if isinstance(numbers, Sprt) and numbers.elo0 >= numbers.elo1:
        raise InputError(f"sprt needs ELO0 below ELO1, not {given!r}")
    return list(numbers)
