"""The full screen of `arena play`."""

import time
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal, Vertical, VerticalScroll
from textual.widgets import Footer, Input, Static

from arena.games.chronicle import Outlook
from arena.games.errors import InputError, RulesError, safe
from arena.games.game import CHANCE
from arena.games.scenes import scene
from arena.games.scenes.canvas import YELLOW, Canvas, shortened
from arena.leagues.table.table import Table
from arena.terminal.client import commands, words
from arena.terminal.client.board import Board, badge
from arena.terminal.client.shell import Shell

_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_LISTED_MOVES = 400


class Moment(NamedTuple):
    """All that the screen shows. The table itself belongs to the other thread while it works."""

    outlook: Outlook
    names: list[str]
    is_own_turn: bool
    ending: str | None
    question: str | None
    stand_ins: list[str]

    @classmethod
    def of(cls, table: Table) -> "Moment":
        said = words.result(table), words.question(table), words.stand_ins(table)
        return cls(table.outlook(), table.names, table.awaits_person, *said)


class PlayApp(Shell[None]):
    CSS = (
        Shell.CSS
        + """
    #players, #hint { height: auto; margin-bottom: 1; }
    #moves { scrollbar-size: 1 1; }
    Input { margin: 0 1; }
    """
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(way, f"steer('{way}')", show=False, priority=True) for way in _WAYS),
        Binding("escape", "let_go", show=False),
        Binding("ctrl+t", "command('hint')", "Hint", priority=True),
        Binding("ctrl+z", "command('undo')", "Undo", priority=True),
        Binding("ctrl+r", "resign", "Resign", priority=True),
        Binding("ctrl+n", "command('rematch')", "Rematch, next seat", priority=True),
        Binding("ctrl+p", "pause", "Pause", priority=True),
    ]
    takes_turns = True

    def __init__(self, table: Table, ascii_only: bool = False, pause: float = 0.5) -> None:
        """`pause` is the least time for which a move that can be seen stays the last."""
        super().__init__(ascii_only)
        self._table, self._pause, self._game = table, pause, table.game
        self._is_watching = not table.people
        self._is_shared = self.takes_turns and table.game.secret and len(table.people) > 1
        self._unveiled = ""
        """A name, since a rematch changes the seats."""
        self._note, self._is_problem, self._changed = "", False, 0.0
        self._is_paused = self._is_resigning = False
        self.moment, self.is_busy = Moment.of(table), False
        self.board = Board(self.colour)

    @property
    def _viewer(self) -> str:
        return self.moment.names[self.moment.outlook.seat]

    @property
    def is_veiled(self) -> bool:
        """Whether the screen waits for the right person to be in front of it."""
        return self._is_shared and self._viewer != self._unveiled

    def compose(self) -> ComposeResult:
        yield Static(f"Arena: {self._table.source.identity}", id="title", markup=False)
        with Horizontal():
            yield Container(self.board, id="stage")
            with Vertical(id="side"):
                yield Static(id="players")
                yield Static(id="hint", markup=False)
                yield VerticalScroll(Static(id="list"), id="moves", can_focus=False)
        yield Static(id="status", markup=False)
        if self.takes_turns and not self._is_watching:
            yield Input(
                placeholder="Type a move, or click, or use the arrows and Enter", compact=True
            )
        yield Footer()

    def on_ready(self) -> None:
        self.submit("Getting ready. A game is compiled on first use", self._table.prepare)
        self.set_interval(0.2, self._draw_status)
        self._arrive(self.moment)

    def on_resize(self) -> None:
        self.call_after_refresh(self.board.redraw)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "pause" or parameters == ("rematch",):
            return self._is_watching or action != "pause"
        if parameters == ("undo",) and self._game.secret:
            return False
        return not self._is_watching or action not in ("command", "resign")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.input.clear()
        if self.is_veiled:
            self._unveil()
        elif event.value.strip():
            self.action_command(event.value)
        else:
            self.board.confirm()

    def on_click(self, event: events.Click) -> None:
        if self.is_veiled and event.widget is self.board:
            self._unveil()

    def on_board_chosen(self, event: Board.Chosen) -> None:
        if not self.is_busy and event.action in self.moment.outlook.legal:
            self._change("", lambda: self._table.play(event.action))

    def action_steer(self, way: str) -> None:
        legal = self.moment.outlook.legal
        names = {name.lower() for name in legal.values()} - {"noop"}
        if names and names <= _WAYS.keys() and not self.is_veiled:
            self.action_command(way)
        else:
            self.board.steer(*_WAYS[way])

    def action_let_go(self) -> None:
        self.board.pick(None)

    def action_pause(self) -> None:
        self._is_paused = not self._is_paused
        self._go_on()

    def action_resign(self) -> None:
        if self._is_resigning:
            self.action_command("resign")
        else:
            self._tell("Once more to resign.")
            self._is_resigning = True

    def action_command(self, line: str) -> None:
        table = self._table
        if line.strip().lower() in ("quit", "exit"):
            self.exit()
        elif self.is_busy or self.is_veiled:
            self._tell("It is not your turn yet.", is_problem=True)
        else:
            try:
                command, number = commands.read(table, line)
            except InputError as error:
                self._tell(str(error), is_problem=True)
                return
            if command == "hint":
                self._hint()
            elif command in ("moves", "help"):
                legal = " ".join(self.moment.outlook.legal.values())
                self._tell(f"Legal moves: {legal}" if command == "moves" else words.COMMANDS)
            else:
                self._change("", lambda: commands.carry_out(table, command, number))

    def _hint(self) -> None:
        def find() -> None:
            opinion = self._table.hint()
            lines = words.hint(self._table, opinion)
            self.later(lambda: self._show_hint(lines, opinion.action))

        self._attempt("Looking for a hint", find)

    def _show_hint(self, lines: list[str], action: int) -> None:
        self.is_busy = False
        self.query_one("#hint", Static).update("\n".join(lines))
        self.query_one("#hint").display = True
        if self.board.scene and self.board.scene.choices.get(action) == action:
            self.board.suggest(action)

    def _change(self, activity: str, change: Callable[[], object]) -> None:
        def job() -> None:
            change()
            moment = Moment.of(self._table)
            if activity and moment.outlook.moves != self.moment.outlook.moves:
                time.sleep(max(0.0, self._changed + self._pause - time.monotonic()))
            self.later(lambda: self._arrive(moment))

        self._attempt(activity, job)

    def _attempt(self, activity: str, job: Callable[[], None]) -> None:
        def refused(problem: str) -> None:
            self.is_busy = False
            self._tell(problem[:1].upper() + problem[1:] + ".", is_problem=True)

        def guarded() -> None:
            try:
                job()
            except InputError as error:
                if isinstance(error, RulesError):
                    raise
                problem = str(error)
                self.later(lambda: refused(problem))

        self.is_busy = True
        self.submit(activity, guarded)

    def _arrive(self, moment: Moment) -> None:
        if moment.outlook.moves != self.moment.outlook.moves:
            self._changed = time.monotonic()
        self.moment, self.is_busy = moment, False
        self.query_one("#hint").display = False
        self._tell("")
        self._draw()
        self._go_on()

    def _go_on(self) -> None:
        moment = self.moment
        if not (self.is_busy or self._is_paused or moment.is_own_turn or moment.ending):
            self._change("Thinking", self._table.step)

    def _unveil(self) -> None:
        self._unveiled = self._viewer
        self._draw()

    def _tell(self, note: str, is_problem: bool = False) -> None:
        self._note, self._is_problem, self._is_resigning = safe(note), is_problem, False
        self._draw_status()

    def _draw(self) -> None:
        (outlook, names, is_own_turn, *_), game, colour = self.moment, self._game, self.colour
        players, moves, is_own_turn = [], [], is_own_turn and self.takes_turns
        listed = outlook.moves if self.takes_turns and not self.is_veiled else []
        for seat, name in enumerate(names):
            # Whose turn it is can be a secret too.
            is_moving = seat == outlook.mover and (
                is_own_turn or (self._is_watching and self.takes_turns) or not game.hidden
            )
            label = f" {shortened(name, 18)}{' ◀' * (is_moving and not self.moment.ending)}"
            players.append(badge(game, seat, colour) + Text(label, "bold" * is_moving))
        if game.sides == 1 and not (self.is_veiled or (game.secret and game.seats > 1)):
            players.append(Text(f"Return: {sum(outlook.returns):g}"))
        for number, mover, text in words.move_lines(listed):
            if mover == CHANCE:
                moves.append(Text(f"Chance: {text}", "dim"))
            else:
                moves.append(
                    Text.assemble((f"{number:3} ", "dim"), badge(game, mover, colour), " ", text)
                )
        self.query_one("#players", Static).update(Text("\n").join(players))
        self.query_one("#list", Static).update(Text("\n").join(moves[-_LISTED_MOVES:]))
        self.query_one("#moves").scroll_end(animate=False)
        if self.is_veiled:
            curtain = Canvas()
            curtain.put(
                0, 0, f"Hand over to {names[outlook.seat]},\nwho then presses Enter.", YELLOW
            )
            self.board.present(lambda room, held: scene.Scene(curtain, {}))
        else:
            self.board.present(
                lambda room, held: scene.draw(
                    game, outlook, names, room, colour=colour, held=held, playable=is_own_turn
                )
            )
        self._draw_status()

    def _prompt(self) -> str:
        outlook, names, is_own_turn, _, question, stand_ins = self.moment
        turn = f"Your move, {names[outlook.seat]}." if is_own_turn else "Paused." * self._is_paused
        return question or " ".join(filter(None, [turn, *stand_ins[-1:]]))

    def _draw_status(self) -> None:
        lines = [self._note or self.moment.ending or self._prompt(), self.activity()]
        for status in self.query("#status").results(Static):  # It is gone once the page closes.
            status.update("\n".join(filter(None, lines)))
            status.set_class(self._is_problem, "problem")
