"""Specs, such as `mcts:sims=800` or `my_bot.py:MyBot,depth=3`, and their typed options."""

import ast
import contextlib
import inspect
import json
import math
import os
import re
import shlex
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import EnumType
from pathlib import Path
from typing import Annotated, Any

from arena.games.errors import InputError, unknown

_MEMBER = re.compile(r"(?P<name>\w*)(?:[,:](?P<options>.*))?", re.S)
_FILE = re.compile(rf"(?P<file>.*?\.py)(?::(?P<rest>{_MEMBER.pattern}))?", re.S)
_QUOTED = re.compile(r"""(?P<head>(?:'[^']*'|"'")+)(?::(?P<rest>.*))?""", re.S)
_STRING = "'[^']*'|\"[^\"]*\""
_BRACKETED = re.compile(
    rf"""{_STRING}|(?<==)\s*(?P<value>[(\[{{](?:{_STRING}|[^'"=])*[)\]}}])(?=\s*(?:,|\Z))"""
)
"""A value such as ["a", "b"], whose quotes are its own. Other quoted text is matched to pass it."""

UNTYPED = object()
"""The kind of an option that nothing describes: its text is read as a literal, or else kept."""


@dataclass(frozen=True)
class Option:
    """Explains and bounds a parameter, as in `Annotated[int, Option("Rows", 1, 19)]`."""

    help: str
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Parameter:
    """An option as users see it listed."""

    name: str
    kind: Any
    default: Any
    option: Option = Option("")


def is_python_file(path: Path) -> bool:
    return path.suffix == ".py" and os.path.isfile(path)  # noqa: PTH113 - It never raises.


@dataclass(frozen=True)
class Spec:
    name: str
    options: dict[str, str] = field(default_factory=dict)
    file: str | None = None
    """The user's file that defines `name`."""

    @classmethod
    def parse(
        cls, text: str, folder: Path = Path(), fits: Callable[[Path], bool] = is_python_file
    ) -> "Spec":
        """A path may hold colons if it is quoted, or leads from `folder` to something that fits."""
        if not isinstance(text, str):
            raise InputError(f"expected a spec such as 'random' or 'file.py:Class', not {text!r}")
        head, rest = _split_at_path(text, folder, fits) or _split(text.strip())
        if head.endswith(".py") and (member := _MEMBER.fullmatch(rest.strip())):
            return cls(member["name"], _options(member["options"] or "", text), head)
        return cls(head, _options(rest, text))

    def __str__(self) -> str:
        head, options = self.file or self.name, self.options.items()
        parts = [self.name] * bool(self.file) + [f"{key}={_quoted(v)}" for key, v in options]
        tail = ":" + ",".join(parts) if parts else ""
        is_plain = _split((head + tail).strip())[0] == head
        return (head if is_plain else _in_quotes(head)) + tail


def _split_at_path(text: str, folder: Path, fits: Callable[[Path], bool]) -> tuple[str, str] | None:
    """At the last colon, or the end, before which stands a path that fits."""
    for cut in reversed([colon.start() for colon in re.finditer(r":|\Z", text)]):
        if cut and fits(folder / os.path.expanduser(text[:cut])):  # noqa: PTH111 - It never raises.
            return text[:cut], text[cut + 1 :]
    return None


def _split(text: str) -> tuple[str, str]:
    """The name or file, and what follows its colon."""
    if quoted := _QUOTED.fullmatch(text):
        return shlex.split(quoted["head"])[0], quoted["rest"] or ""
    if (match := _FILE.fullmatch(text)) and "=" not in match["file"].partition(":")[2]:
        return match["file"], match["rest"] or ""
    return text.partition(":")[::2]


def _quoted(value: str) -> str:
    return _in_quotes(value) if set(value) & set(",'\"") else value


def _in_quotes(text: str) -> str:
    return "'" + text.replace("'", "'\"'\"'") + "'"


def _options(text: str, spec: str) -> dict[str, str]:
    text = _BRACKETED.sub(lambda m: _in_quotes(m["value"]) if m["value"] else m[0], text)
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace, lexer.whitespace_split = ",", True
    lexer.commenters = lexer.escape = ""
    try:
        items = [item.partition("=") for item in _rejoined(list(lexer))]
    except ValueError:
        raise InputError(f"a quote is never closed in {spec!r}") from None
    options: dict[str, str] = {}
    for key, equals, value in items:
        if not equals:
            raise InputError(f"expected key=value, not {key!r}, in {spec!r}")
        if key.strip() in options:
            raise InputError(f"{key.strip()} is given twice in {spec!r}")
        options[key.strip()] = value.strip()
    return options


def _rejoined(items: list[str]) -> list[str]:
    """The commas of a value such as mlp(64,64) part no options."""
    joined: list[str] = []
    for item in items:
        is_open = joined and sum(map(joined[-1].count, "([")) > sum(map(joined[-1].count, ")]"))
        joined.append(f"{joined.pop()},{item}" if is_open and "=" not in item else item)
    return joined


def parameters(factory: Callable[..., Any], given: Iterable[str] = ()) -> list[Parameter]:
    """The options of a class or function. One without annotation has its default's type.

    If it has `**kwargs`, it also takes any others that are `given`.
    """
    found = []
    try:
        signature = inspect.signature(factory, eval_str=True)
    except NameError:  # A name imported only for type checkers.
        signature = inspect.signature(factory)
    for name, parameter in signature.parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        kind, default, option = parameter.annotation, parameter.default, Option("")
        if typing.get_origin(kind) is Annotated:
            option = next((note for note in kind.__metadata__ if isinstance(note, Option)), option)
        if kind is parameter.empty or isinstance(kind, str):
            kind = type(default) if isinstance(default, int | float | str) else UNTYPED
        found.append(Parameter(name, kind, default, option))
    if any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values()):
        found += untyped({*given} - {parameter.name for parameter in found})
    return found


def untyped(names: Iterable[str]) -> list[Parameter]:
    """Options that only their receiver can check."""
    return [Parameter(name, UNTYPED, inspect.Parameter.empty) for name in sorted(names)]


def resolve(owner: str, known: list[Parameter], given: Mapping[str, object]) -> dict[str, Any]:
    """The given options, each checked and converted to its type."""
    by_name = {parameter.name: parameter for parameter in known}
    for name in given:
        if name not in by_name:
            raise unknown(f"{owner} option", name, by_name)
    for parameter in known:
        if parameter.default is inspect.Parameter.empty and parameter.name not in given:
            raise InputError(f"{owner} needs the option {parameter.name}")
    return {name: _convert(owner, by_name[name], value) for name, value in given.items()}


def reads_back(parameter: Parameter, value: object) -> bool:
    """Whether the value's text, given as this option, means it again."""
    with contextlib.suppress(ValueError):
        return bool(_convert("", parameter, str(value)) == value)
    return False


def numbers(name: str, text: str) -> list[float]:
    """From an option such as "1 0.5"."""
    with contextlib.suppress(ValueError):
        if all(map(math.isfinite, found := list(map(float, re.split(r"[\s,;]+", text.strip()))))):
            return found
    raise InputError(f"bad value {text!r} for {name}: it must be numbers with spaces between")


def identity(name: str, known: list[Parameter], options: Mapping[str, Any]) -> str:
    """One spelling for a spec: its options sorted, and those at their defaults left out."""
    defaults = {parameter.name: parameter.default for parameter in known}
    changed = {key: str(value) for key, value in sorted(options.items()) if value != defaults[key]}
    return str(Spec(name, changed))


def _convert(owner: str, parameter: Parameter, given: object) -> Any:
    if parameter.kind is UNTYPED:
        return _literal(str(given))
    import pydantic  # Slow to import, and many specs have no options.

    low, high = parameter.option.low, parameter.option.high
    try:
        value = _validated(parameter.kind, given)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]["msg"].replace("Input should", "it must")
    else:
        if value is not None and low is not None and value < low:
            problem = f"it must be at least {low:,}"
        elif value is not None and high is not None and value > high:
            problem = f"it must be at most {high:,}"
        else:
            return value
    raise InputError(f"bad value {given!r} for {owner} option {parameter.name}: {problem}")


def _validated(kind: Any, given: object) -> Any:
    """Text that does not do as it is may spell None, a member of an enum, or several values."""
    import pydantic

    config = pydantic.ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True)
    adapter = pydantic.TypeAdapter(list[kind], config=config)
    try:
        return adapter.validate_python([given])[0]
    except pydantic.ValidationError:
        for reading in _readings(kind, given) if isinstance(given, str) else ():
            with contextlib.suppress(pydantic.ValidationError):
                return adapter.validate_python([reading])[0]
        raise


def _readings(kind: Any, text: str) -> Iterator[object]:
    if isinstance(kind, EnumType):
        yield kind.__members__.get(text.rpartition(".")[2], text)
    for value in map(_literal, (text, "[" + re.sub(r"[\s,]+", ",", text) + "]")):
        if value is None or isinstance(value, list | tuple | dict | set):
            yield value
            return


def _literal(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    with contextlib.suppress(ValueError):
        return json.loads(text)
    if text.startswith(("(", "[", "{")):
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            return ast.literal_eval(text)
    return words.get(text.lower(), text)
