"""`arena.play` and `arena.replay`: each picks the full screen or the plain mode."""

import locale
import os
import shlex
import sys
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from arena.agents.advice import DEFAULT_LEVEL
from arena.api import reviews, tables
from arena.games.specs import Spec
from arena.leagues.table.table import Table
from arena.terminal.client import plain as lines
from arena.terminal.client import words


def play(
    game: str | None = None,
    agents: Sequence[str] = (),
    *,
    seat: int | None = None,
    level: int | None = None,
    out: str | PathLike[str] | None = None,
    seed: int | None = None,
    timeout: float = tables.BOT_SECONDS,
    plain: bool = False,
    ascii: bool = False,
) -> Path | None:
    """Play in the terminal, and give the results file if there was anything to keep.

    `agents` may include "human". If they fill every seat without one, the game is only watched.
    """
    plain, ascii = plain or not _has_screen(), ascii or not _has_unicode()
    if game is None and plain:
        game = lines.choose_game()
    elif game is None:
        from arena.terminal.client.pickers import GamePicker

        game, level = GamePicker(level or DEFAULT_LEVEL, ascii).show() or (None, None)
    if game is None:
        return None
    with tables.open_table(
        game, agents, seat=seat, level=level, out=out, seed=seed, timeout=timeout
    ) as table:
        try:
            if plain:
                lines.Dialogue(table).run()
            else:
                from arena.terminal.client.playing import PlayApp
                from arena.terminal.client.realtime import RealTimeApp

                (RealTimeApp if table.game.tempo else PlayApp)(table, ascii).show()
                if ending := words.result(table):
                    lines.say(ending)
        finally:
            _take_leave(table, game)
        return table.book.path if table.book.path.exists() else None


def replay(
    file: str | PathLike[str],
    id: int | None = None,
    *,
    agent: str | None = None,
    game: str | None = None,
    plain: bool = False,
    ascii: bool = False,
) -> None:
    """Step through a stored game, which `agent` judges. `game` names rules that are in a file."""
    archive, ascii = reviews.Archive.open(file, agent, game), ascii or not _has_unicode()
    if plain or not _has_screen():
        if id is None:
            lines.list_games(archive)
        else:
            lines.replay(archive, id)
        return
    from arena.terminal.client.pickers import RecordPicker
    from arena.terminal.client.replaying import ReplayApp

    while (id := RecordPicker(archive, ascii).show() if id is None else id) is not None:
        if not ReplayApp(archive, id, ascii).show():
            return
        id = None


def _has_screen() -> bool:
    streams = sys.stdin, sys.stdout, sys.__stderr__  # Textual draws on the last.
    return all(s and s.isatty() for s in streams) and os.environ.get("TERM") != "dumb"


def _has_unicode() -> bool:
    """Python writes UTF-8 in the C locale too, so the locale itself is asked."""
    names = [sys.stdout.encoding or "", *[locale.getencoding()] * (sys.platform != "win32")]
    return all(name.lower().startswith("utf") for name in names)


def _take_leave(table: Table, game: str) -> None:
    book = table.book
    if book.adjourned:
        specs = [_short(entrant.spec) for entrant in table.seating]
        command = shlex.join(["arena", "play", game, *specs, "--out", str(book.path)])
        lines.say(f"The game is kept. Go on with: {command}")
    elif book.round:
        lines.say(f"Stored. For ratings, run: {shlex.join(['arena', 'ratings', str(book.path)])}")


def _short(text: str) -> str:
    """Without a name that it would have anyway."""
    spec = Spec.parse(text)
    bare = str(Spec(spec.name, {k: v for k, v in spec.options.items() if k != "name"}, spec.file))
    return bare if spec.options.get("name", bare) == bare else text
