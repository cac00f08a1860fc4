"""Notes which files a user's bot opens, since its weights are as much a part of it as its code."""

import os
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

from arena.agents.agent import Opened
from arena.games.userfile import UserFile

_SYSTEM = sys.prefix, sys.base_prefix, "/dev", "/etc", "/proc", "/sys", "/usr"
_LIBRARIES = re.compile(r"/(site-packages|__pycache__|\.cache)/|\.(py|pyc|nbi|nbc)$")
_NETS = re.compile(r"""[^"'\n]+\.(?:safetensors|onnx|h5|keras|pb|tflite|gguf|pt|nnue)\b""")
"""Libraries read these in native code, which no audit hook hears, so they are sought by name."""


class News(NamedTuple):
    """Sent ahead of an answer."""

    files: list[Opened]


class FileLog:
    """In the bot's process, for as long as that lives."""

    def __init__(self, file: UserFile, options: dict[str, str]) -> None:
        self._folder, self._known = file.path.parent, set[tuple[str, bool]]()
        self._news: list[Opened] = []
        self._watched: dict[Path, int] = {}
        """Files that native code uses, and when each had last changed."""
        sources = file.source, *(neighbour.source for neighbour in file.neighbours.values())
        for text in (*options.values(), *(source.decode(errors="replace") for source in sources)):
            for name in _NETS.findall(text):
                for path in filter(os.path.isfile, (name, self._folder / name)):
                    self._watch(path)

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            """Even `id` calls it, so it is a plain function, which Python calls faster."""
            if event in {"open", "sqlite3.connect", "os.rename"}:
                self._hear(event, arguments)

        sys.addaudithook(hook)

    def news(self) -> list[Opened]:
        for path, changed in self._watched.items():
            if _changed(path) != changed:
                self._note(path, True)
        news, self._news = self._news, []
        return news

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
            if not arguments[2] & (os.O_WRONLY | os.O_TRUNC):
                self._note(arguments[0], False)
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self._note(arguments[0], True)
        elif event == "sqlite3.connect":
            self._watch(os.fsdecode(arguments[0]).removeprefix("file:").partition("?")[0])
        elif event == "os.rename":
            self._note(arguments[1], True)

    def _watch(self, name: str | Path) -> None:
        self._watched.setdefault(path := Path(name).absolute(), _changed(path))
        self._note(path, False)

    def _note(self, name: Any, is_written: bool) -> None:
        if (heard := (os.fsdecode(name), is_written)) in self._known:
            return
        self._known.add(heard)
        path = Path(heard[0]).absolute()
        if _LIBRARIES.search(str(path)) or any(map(path.is_relative_to, _SYSTEM)):
            return
        shown = path.relative_to(self._folder) if path.is_relative_to(self._folder) else path
        self._news.append(Opened(str(shown), is_written))


def _changed(path: Path) -> int:
    return path.stat().st_mtime_ns if path.is_file() else 0
