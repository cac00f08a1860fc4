"""Runs a user's code line by line, to find where something first happens."""

import linecache
import sys
from collections.abc import Callable, Iterator
from enum import Enum
from types import FrameType
from typing import Any, NamedTuple

from arena.games.jit.reach import attributes, is_library
from arena.games.jit.source import Problem

_MOST_STEPS = 200_000


class Step(NamedTuple):
    """A line that has just been run, and what was then seen."""

    file: str
    line: int
    seen: Any

    def problem(self, message: str) -> Problem:
        code = linecache.getline(self.file, self.line).strip()
        return Problem(self.file, self.line, message, code)


def steps(run: Callable[[], object], look: Callable[[list[Any]], Any]) -> list[Step]:
    """`look` is given the function's variables, and what it returns, after each line."""
    found: list[Step] = []
    lines: dict[FrameType, int] = {}

    def follow(frame: FrameType, event: str, value: Any) -> Any:
        module = str(frame.f_globals.get("__name__"))
        is_generated = frame.f_code.co_filename.startswith("<")
        if is_library(module) or module.startswith("arena.") or is_generated:
            return None
        if frame in lines and len(found) < _MOST_STEPS:
            values = [*frame.f_locals.values(), value if event == "return" else None]
            found.append(Step(frame.f_code.co_filename, lines.pop(frame), look(values)))
        if event == "line":
            lines[frame] = frame.f_lineno
        return follow

    before = sys.gettrace()
    sys.settrace(follow)
    try:
        run()
    finally:
        sys.settrace(before)
    return found


def contents(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The value and all within it, each with the way to it, such as `.board[3]`."""
    yield path, value
    parts: Any = ()
    if isinstance(value, dict):
        parts = ((f"[{key!r}]", item) for key, item in value.items())
    elif isinstance(value, list | tuple):
        parts = ((f"[{index}]", item) for index, item in enumerate(value))
    elif hasattr(value, "tolist"):
        parts = [("", value.tolist())]
    elif not isinstance(value, int | float | str) and not callable(value):
        parts = ((f".{name}", item) for name, item in attributes(value).items() if name[0] != "_")
    for step, part in parts if depth < 8 else ():
        yield from contents(part, path + step, depth + 1)


def leaves(value: Any) -> dict[str, Any]:
    """The numbers, strings and the like within a value."""
    return {
        path: item.name if isinstance(item, Enum) and not isinstance(item, int) else item
        for path, item in contents(value)
        if item is None or isinstance(item, int | float | str | Enum)
    }
