"""Sample games, drawn position by position for the page's viewer."""

import json
from typing import Any

from arena.games.errors import InputError
from arena.games.game import CHANCE, Game
from arena.games.scenes import scene
from arena.leagues.review import moments
from arena.leagues.store import GameRecord, Store
from arena.leagues.stored_rules import stored_game
from arena.reporting.facts import Facts

_ROOM = 84, 26
_MOST_FRAMES, _MOST_BYTES = 300, 1_500_000


class _Sketchbook:
    """Most rows of a position are those of the one before, so each is kept once."""

    def __init__(self) -> None:
        self.rows: dict[str, int] = {}
        self.size = 0

    def frames(self, game: Game[Any], record: GameRecord, actions: list[int]) -> list[Any]:
        """Each is the move that led to it, and its rows' numbers. The mover's view is shown."""
        frames: list[Any] = []
        for chronicle in moments(game, record, actions):
            if len(frames) == _MOST_FRAMES or self.size > _MOST_BYTES:
                break
            seat = max(0, chronicle.position.seat) * game.secret
            canvas = scene.draw(game, chronicle.outlook(seat), record.players, _ROOM).canvas
            last = next((m for m in reversed(chronicle.moves) if m.mover != CHANCE), None)
            label = (
                f"{record.players[last.mover]} (seat {last.mover}): {last.text}"
                if last
                else "Start"
            )
            frames.append(
                [label, [self._number([cell.printed() for cell in row]) for row in canvas.rows()]]
            )
        return frames

    def _number(self, row: list[Any]) -> int:
        text = json.dumps(row)
        self.size += 4 + len(text) * (text not in self.rows)
        return self.rows.setdefault(text, len(self.rows))


def samples(facts: Facts, spec: str | None) -> dict[str, Any]:
    """Without the rules, only the moves are given, and a note says why."""
    game, note, book, games = None, "", _Sketchbook(), []
    try:
        source, game = stored_game(facts.settings, spec)
        note = "Each position is shown as the seat to move sees it." * game.secret
    except InputError as error:
        if spec:
            raise
        note = f"Positions are not drawn: {error}."
    with Store(facts.path) as store:
        for id_ in facts.samples:
            (record,), frames = store.games([id_]), []
            if game:
                with source.blamed():
                    frames = book.frames(game, record, store.actions(id_))
            returns = ", ".join(f"{value:g}" for value in record.returns)
            title = f"Game {id_}: {' - '.join(record.players)} ({returns})"
            moves = " ".join(record.moves)
            games.append(
                {"title": title, "reason": record.reason, "moves": moves[:20_000], "frames": frames}
            )
    return {"games": games, "rows": list(map(json.loads, book.rows)), "note": note}
