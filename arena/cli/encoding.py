"""Lets every command work in a locale that is not UTF-8."""

import codecs
import io
import os
import sys

_STAND_INS = {"±": "+-", "←": "<", "→": ">", "↑": "^", "↓": "v", "…": "~"}


def suit_locale() -> None:
    if sys.getfilesystemencoding() == "ascii" and not "".join(sys.argv[1:]).isascii():
        # Such arguments cannot serve as both names and paths until Python starts anew in UTF-8.
        os.environ["PYTHONUTF8"] = "1"
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-m", "arena", *sys.argv[1:]])
    codecs.register_error("arena", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="arena")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """Escapes keep names apart, which question marks would not."""
    assert isinstance(error, UnicodeEncodeError)
    letter = error.object[error.start]
    return _STAND_INS.get(letter, ascii(letter)[1:-1]), error.start + 1
