"""Errors that the command prints as a message, without a traceback through Arena."""

import difflib
import importlib.util
import sys
from collections.abc import Iterable

from arena.games.tracebacks import place


class RunError(RuntimeError):
    """The machine failed a run, as by a full disk or a killed worker. The exit status is 1."""


class InputError(ValueError):
    """A name, option, value or file that cannot be used. The exit status is 2."""


class RulesError(InputError):
    """A game's own code broke the contract or raised."""


class MissingPackageError(InputError):
    """`requirement` is as pip takes it: a package, or an extra of ours, such as ".[train]"."""

    def __init__(self, need: str, requirement: str) -> None:
        super().__init__(need, requirement)
        self.need, self.requirement = need, requirement

    def __str__(self) -> str:
        place, flag = ("in Arena's folder, ", "-e ") if self.requirement[0] == "." else ("", "")
        command = f"{sys.executable} -m pip install {flag}'{self.requirement}'"
        return f"{self.need}; {place}run: {command}"


class IllegalMoveError(InputError):
    """A move of this game that the position does not allow."""


class UnknownMoveError(InputError):
    """Text that names no move of this game."""


class AmbiguousMoveError(InputError):
    """Text that names several legal moves."""


def unknown(kind: str, name: str, known: Iterable[str], likely: str | None = None) -> InputError:
    """The error for a mistyped name, with the nearest match or else the choices."""
    choices = list(known)
    if nearest := [likely] if likely else difflib.get_close_matches(name, choices, n=1):
        hint = f"did you mean {nearest[0]!r}?"
    elif choices:
        hint = "choose from " + ", ".join(choices[:12]) + (", ..." if choices[12:] else "")
    else:
        hint = "there are none"
    return InputError(f"unknown {kind} {name!r}; {hint}")


def require(module: str, extra: str, purpose: str) -> None:
    if not importlib.util.find_spec(module):
        need = f"{purpose} needs {module}, which is not installed"
        raise MissingPackageError(need, f".[{extra}]")


def safe(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def summary(error: BaseException) -> str:
    """One line for an exception, naming the last line of a user's file that it passed through."""
    line = " ".join(safe(f"{type(error).__name__}: {error}").split()).removesuffix(":")[:300]
    return f"{line} ({where})" if (where := place(error)) else line
