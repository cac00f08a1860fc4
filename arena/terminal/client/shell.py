"""What every full-screen page has: a style that suits the terminal, and a thread for slow work."""

import contextlib
import os
import queue
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar, TypeVar

from rich.segment import Segment
from textual.app import App
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.filter import LineFilter
from textual.message import Message

Answer = TypeVar("Answer")
_ASCII = str.maketrans("●•·▼▲♣♦♥♠…─━│┃╲◀▏░±←→↑↓⏎", "o*.v^CDHS.-=|#\\< #~<>^v>")
_SPINNER = "|/-\\"


class _AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [s if s.text.isascii() else s._replace(text=_plain(s.text)) for s in segments]


def _plain(text: str) -> str:
    def stand_in(letter: str) -> str:
        if letter.isascii():
            return letter
        corner_or_block = "+" if letter < "▀" else "#"
        return corner_or_block if "─" <= letter <= "▟" else "?" * Segment(letter).cell_length

    return "".join(map(stand_in, text.translate(_ASCII)))


@contextlib.contextmanager
def _held_prints() -> Iterator[None]:
    """Bots and libraries print to the descriptor that Textual draws on, so it gets a copy."""
    original = sys.__stderr__
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(2), "w", encoding="utf-8") as screen:
        os.dup2(held.fileno(), 2)
        sys.__stderr__ = screen  # type: ignore[misc]
        try:
            yield
        finally:
            os.dup2(screen.fileno(), 2)
            sys.__stderr__ = original  # type: ignore[misc]
            held.seek(0)
            screen.flush()
            shutil.copyfileobj(held, screen.buffer)


class Shell(App[Answer]):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c,ctrl+d,ctrl+q", "quit", "Quit", priority=True, key_display="^c")
    ]
    CSS = """
    #title { height: 1; padding: 0 1; background: $panel; text-style: bold; }
    #side { width: 26; border-left: solid $panel; padding-left: 1; }
    #stage { align: center middle; overflow: auto auto; scrollbar-size: 1 1; }
    #status { height: 2; padding: 0 1; }
    #status.problem { color: $text-warning; text-style: bold; }
    """

    class Later(Message):
        def __init__(self, call: Callable[[], object]) -> None:
            super().__init__()
            self.call = call

    def __init__(self, ascii_only: bool) -> None:
        no_colour = "NO_COLOR" in os.environ
        super().__init__(ansi_color=no_colour or None)
        self.ascii_only, self.colour = ascii_only, not (no_colour or ascii_only)
        self.failure: BaseException | None = None
        """What ended the page, to be raised once the terminal is restored."""
        self._jobs: queue.SimpleQueue[tuple[str, Callable[[], object]] | None] = queue.SimpleQueue()
        self._doing: tuple[str, float] | None = None
        self._ascii_filter = _AsciiOnly()
        # Unlike Textual's workers, it does not hold up quitting while an agent thinks.
        self._thread = threading.Thread(target=self._serve, name="arena-client", daemon=True)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *[self._ascii_filter] * self.ascii_only]

    def show(self) -> Answer | None:
        with _held_prints():
            answer = self.run()
        if self._thread.is_alive():
            self._thread.join(1)  # A move that was just made is still stored.
        if self.failure:
            raise self.failure
        return answer

    def submit(self, activity: str, job: Callable[[], object]) -> None:
        """Jobs run in turn, off the screen's thread."""
        if not self._thread.ident:
            self._thread.start()
        self._jobs.put((activity, job))

    def later(self, call: Callable[[], object]) -> None:
        """From a job: make this call on the screen's thread."""
        self.post_message(self.Later(call))

    def activity(self) -> str | None:
        """The job in hand, once it has taken long enough to be worth a word."""
        if not (doing := self._doing) or (seconds := time.monotonic() - doing[1]) < 0.4:
            return None
        return (
            f"{_SPINNER[int(seconds * 5) % 4]} {doing[0]} ({seconds:.0f} s)" if doing[0] else None
        )

    def on_shell_later(self, message: Later) -> None:
        message.call()

    def on_unmount(self) -> None:
        self._jobs.put(None)

    def _serve(self) -> None:
        for activity, job in iter(self._jobs.get, None):
            self._doing = activity, time.monotonic()
            try:
                job()
            except Exception as error:
                self.failure = error
                self.later(self.exit)
                return
            self._doing = None
