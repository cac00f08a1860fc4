"""Reading the text files that users bring."""

from pathlib import Path

from arena.games.errors import InputError
from arena.games.memory import require_memory

_COPIES = 6
"""Of a file's size, while it is decoded and taken apart."""


def read_bytes(path: Path) -> bytes:
    try:
        require_memory(_COPIES * path.stat().st_size, f"reading {path}")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_text(path: Path, declared: str = "cp1252") -> str:
    """Unicode as its byte-order mark says, else UTF-8, else as declared, else Latin-1."""
    from bs4 import UnicodeDammit  # Slow to import, and most commands read no text.

    data = read_bytes(path)
    text = UnicodeDammit(data, user_encodings=["utf-8", declared, "latin-1"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path} is not text, or is UTF-16 without a byte-order mark")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """Without blank lines, and those that begin with #."""
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    return [(number, line) for number, line in lines if line and line[0] != "#"]
