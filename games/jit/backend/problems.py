"""Problems in users' code, carried up through Numba's errors as marks in their text."""

import re

from numba.core import errors

SPELL_OUT = "write it with loops, lists, indices and arithmetic"
_MARK = re.compile(r"<problem (\w*):(\d+):([0-9a-f]*)>")


def problem(message, function="", statement=0):
    """An error to raise while types are inferred. Without a message it is reported elsewhere."""
    return errors.TypingError(mark(message, function, statement))


def mark(message, function, statement):
    return f"<problem {function}:{statement}:{message.encode().hex()}>"


def marks(error):
    """Each as its message, its function's digest (if that is known yet) and its statement."""
    found = dict.fromkeys(_MARK.findall(str(error)))
    return [(bytes.fromhex(text).decode(), function, int(at)) for function, at, text in found]
