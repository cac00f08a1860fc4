"""The full screen of `arena replay`."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal, Vertical
from textual.widgets import Footer, OptionList, Static

from arena.api.reviews import Archive
from arena.games.errors import InputError, safe
from arena.games.game import CHANCE
from arena.games.scenes import scene
from arena.games.scenes.canvas import BLUE, RED, YELLOW, shortened
from arena.leagues.review import Verdict, moments, worth
from arena.terminal.client import words
from arena.terminal.client.board import Board, badge
from arena.terminal.client.shell import Shell

_BARS = " ▁▂▃▄▅▆▇█"
_GRAPH_ROWS, _AXIS = 3, 7


class ReplayApp(Shell[bool]):
    """Answers whether to go back to the list of games."""

    CSS = (
        Shell.CSS
        + """
    #players { height: auto; margin-bottom: 1; }
    OptionList { height: 1fr; scrollbar-size: 1 1; background: $background; }
    #graph { height: 3; }
    #status { height: 1; }
    """
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(-1)", show=False),
        Binding("right", "step(1)", "Step", key_display="arrows"),
        Binding("b", "blunder", "Next blunder"),
        Binding("s", "seat", "Other seat"),
        Binding("escape", "leave", "Games"),
        Binding("q", "quit", show=False),
    ]

    def __init__(self, archive: Archive, id_: int, ascii_only: bool = False) -> None:
        super().__init__(ascii_only)
        self._archive, self._game = archive, archive.game
        self._record, self._actions = archive.load(id_)
        *_, whole = moments(self._game, self._record, self._actions)
        self._moves = [move for move in whole.moves if move.mover != CHANCE]
        self.verdicts: Sequence[Verdict] = []
        self.index, self.is_judged = 0, False
        """`index` counts the seats' moves that have been played."""
        self._seat, self._problem = 0, ""
        self._rewind()
        self.board = Board(self.colour)

    def compose(self) -> ComposeResult:
        archive = self._archive
        title = f"Arena: game {self._record.id} of {archive.source.identity}"
        yield Static(f"{title}, judged by {archive.judge.name}", id="title", markup=False)
        with Horizontal():
            yield Container(self.board, id="stage")
            with Vertical(id="side"):
                yield Static(id="players")
                yield OptionList("Start", *map(self._label, range(len(self._moves))), compact=True)
        yield Static(id="graph")
        yield Static(id="status", markup=False)
        yield Footer()

    def on_ready(self) -> None:
        self.submit("Judging", self._judge)
        self.set_interval(0.2, self._draw_status)
        self._draw()

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self.index = event.option_index
        self._draw()

    def action_step(self, moves: int) -> None:
        self.query_one(OptionList).highlighted = min(max(self.index + moves, 0), len(self._moves))

    def action_blunder(self) -> None:
        places = [i + 1 for i, verdict in enumerate(self.verdicts) if verdict.blunder]
        if places:
            self.action_step(next((p for p in places if p > self.index), places[0]) - self.index)

    def action_seat(self) -> None:
        self._seat = (self._seat + 1) % self._game.seats
        self._draw()

    def action_leave(self) -> None:
        self.exit(True)

    def _judge(self) -> None:
        try:
            for verdicts in self._archive.verdicts(self._record.id):
                if not self.is_running:
                    return
                self.later(partial(self._receive, verdicts))
        except InputError as error:
            self._problem = f"No evaluation: {error}"
        self.later(lambda: setattr(self, "is_judged", True))

    def _receive(self, verdicts: Sequence[Verdict]) -> None:
        before = [verdict.blunder for verdict in self.verdicts]
        self.verdicts = verdicts
        for i, verdict in enumerate(verdicts):
            if [verdict.blunder] != (before[i : i + 1] or [False]):
                self.query_one(OptionList).replace_option_prompt_at_index(i + 1, self._label(i))
        self._draw_graph()

    def _label(self, i: int) -> Text:
        mover, _, text = self._moves[i]
        is_blunder = i < len(self.verdicts) and self.verdicts[i].blunder
        stone, mark = badge(self._game, mover, self.colour), (" ??" * is_blunder, f"bold {RED}")
        return Text.assemble(f"{i + 1:3} ", stone, " ", safe(text), mark)

    def _rewind(self) -> None:
        self._walk = moments(self._game, self._record, self._actions)
        self._chronicle, self._walked = next(self._walk), 0

    def _draw(self) -> None:
        if self.index < self._walked:
            self._rewind()
        while self._walked < self.index:
            self._chronicle, self._walked = next(self._walk), self._walked + 1
        game, names = self._game, self._record.players
        outlook = self._chronicle.outlook(self._seat)
        self.board.present(
            lambda room, _: scene.draw(game, outlook, names, room, colour=self.colour)
        )
        players = (
            badge(game, seat, self.colour)
            + Text(f" {shortened(name, 20)}", "bold underline" * (seat == self._seat))
            for seat, name in enumerate(map(safe, names))
        )
        self.query_one("#players", Static).update(Text("\n").join(players))
        self._draw_graph()
        self._draw_status()

    def _draw_graph(self) -> None:
        """A bar for each position: what the chosen seat could expect there."""
        game, values = self._game, list[float | None]()
        for verdict in self.verdicts:
            value = worth(game, verdict.value, verdict.seat, self._seat)
            values.append(values[-1] if value is None and values else value)
        if len(values) == len(self._moves):
            values.append(self._record.returns[self._seat])
        known = [value for value in values if value is not None] or [0.0]
        low, high = (min(known), max(known)) if game.scored else game.return_range
        count, room = len(self._moves) + 1, max(10, self.size.width - _AXIS - 1)
        width = min(room, count * min(6, max(1, room // count)))
        blunders = {i + 1 for i, verdict in enumerate(self.verdicts) if verdict.blunder}
        labels = words.estimate(game, high), f"seat {self._seat}", words.estimate(game, low)
        rows = [Text(label[: _AXIS - 1].rjust(_AXIS - 1) + " ", "dim") for label in labels]
        for column in range(width):
            first = column * count // width
            covered = range(first, max(first + 1, (column + 1) * count // width))
            value = values[first] if first < len(values) else None
            share = 0 if value is None else (value - low) / (high - low or 1)
            eighths = (value is not None) + round(share * (8 * _GRAPH_ROWS - 1))
            is_here, is_blunder = self.index in covered, not blunders.isdisjoint(covered)
            style = f"not dim {YELLOW if is_here else RED if is_blunder else BLUE}"
            for row, text in enumerate(reversed(rows)):
                fill = min(max(eighths - 8 * row, 0), 8)
                letter = _BARS[fill] if self.colour else " .:#"[-(-fill // 3)]
                if not self.colour and (is_here or is_blunder):
                    letter = "|" if is_here else "?"
                text.append(letter, style + " on grey15" * self.colour)
        self.query_one("#graph", Static).update(Text("\n").join(rows))

    def _draw_status(self) -> None:
        record, parts = self._record, [self._problem, self.activity()]
        if 0 < self.index <= len(self.verdicts):
            parts.insert(0, words.remark(self._game, self.verdicts[self.index - 1]) + ".")
        if self.index == len(self._moves):
            facts = record.players, record.returns, record.reason, record.forfeit, record.ending
            parts.insert(0, words.outcome(self._game, *facts))
        for status in self.query("#status").results(Static):
            status.update(" ".join(filter(None, parts)))
