"""Tracebacks through users' files alone, or whole, which can be sent to another process."""

import contextlib
import logging
import re
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import NamedTuple

USERS_FOLDER = "__arena_folder__"
"""The global that marks a user's module."""
_HEADING = "Traceback through your files (most recent call last):\n"
_INSTALLED = re.compile(r"[/\\](site-packages|dist-packages|lib[/\\]python3\.\d+|Lib)[/\\]")


class Trace(NamedTuple):
    users: str = ""
    """Empty if the error passed through no user's file."""
    whole: str = ""
    place: str = ""
    """The last line of a user's file that it passed through."""

    def __str__(self) -> str:
        return (self.whole if is_debugging() else self.users).rstrip()


class RemoteError(Exception):
    """Stands for an error in another process, as the cause of one in this."""

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self.trace = trace

    def __str__(self) -> str:
        return f"in another process:\n{self.trace.whole.rstrip()}"


def is_debugging() -> bool:
    return logging.getLogger("arena").isEnabledFor(logging.DEBUG)


def trace(error: BaseException) -> Trace:
    """Of the error and all that led to it, even what was raised `from None`."""
    users, whole, last = [], [], ""
    for link in reversed(list(_chain(error))):
        if isinstance(link, RemoteError):
            users.append(link.trace.users)
            whole.append(link.trace.whole)
            last = link.trace.place
            continue
        whole.append("".join(traceback.format_exception(link, chain=False)))
        if frames := _users_frames(link):
            lines = traceback.StackSummary.extract(iter(frames)).format()
            lines += traceback.format_exception_only(link)
            users.append("".join([_HEADING, *lines]))
            last = place(link)
    between = "\nThat led to this:\n\n"
    return Trace(between.join(dict.fromkeys(filter(None, users))), between.join(whole), last)


def place(error: BaseException) -> str:
    """The last line of a user's file that the error passed through, if any."""
    if not (frames := _users_frames(error)):
        return ""
    frame, line = frames[-1]
    file = Path(frame.f_code.co_filename)
    with contextlib.suppress(ValueError):
        file = file.relative_to(frames[0][0].f_globals[USERS_FOLDER])
    return f"{file}, line {line}"


def is_users(frame: FrameType) -> bool:
    """Code without a file, such as a dataclass's `__init__`, has no line to show."""
    return USERS_FOLDER in frame.f_globals and not frame.f_code.co_filename.startswith("<")


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _users_frames(error: BaseException) -> list[tuple[FrameType, int]]:
    """With those of modules that a user's code calls and that are not installed."""
    found: list[tuple[FrameType, int]] = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        is_loose = Path(file).is_absolute() and not _INSTALLED.search(file)
        if is_users(frame) or (found and is_loose and not module_of(frame).startswith("arena.")):
            found.append((frame, line))
    return found


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
