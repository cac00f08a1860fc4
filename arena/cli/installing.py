"""Under `./run`, a command that lacks a package has it installed, and starts again."""

import contextlib
import os
import sys
from collections.abc import Iterator

from arena.games.errors import MissingPackageError


@contextlib.contextmanager
def installing_what_is_missing() -> Iterator[None]:
    """A new process takes over, since pip may replace modules that this one has loaded."""
    script, installed = (os.environ.pop(name, "") for name in ("ARENA_RUN", "ARENA_INSTALLED"))
    try:
        yield
    except MissingPackageError as error:
        if not script or error.requirement == installed:
            raise
        print(f"arena: {error.need}", file=sys.stderr, flush=True)
        os.execv(script, [script, "--with", error.requirement, "arena", *sys.argv[1:]])
