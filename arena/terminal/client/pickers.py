"""Pages that ask which game to play, or which to replay."""

from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Footer, Input, OptionList, Static
from textual.widgets.option_list import Option

from arena.agents.advice import LEVELS
from arena.api.listing import playable_games
from arena.api.reviews import Archive
from arena.games.errors import safe
from arena.games.scenes.canvas import shortened
from arena.terminal.client.shell import Answer, Shell

_PAGE = 500


class _Picker(Shell[Answer]):
    """A list under a line to type in."""

    CSS = Shell.CSS + "Input { margin: 1; } OptionList { height: 1fr; text-wrap: nowrap; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False, priority=True),
        Binding("down", "move(1)", "Choose", key_display="up/down", priority=True),
        Binding("pageup", "move(-15)", show=False, priority=True),
        Binding("pagedown", "move(15)", show=False, priority=True),
    ]
    prompt: str

    def compose(self) -> ComposeResult:
        yield Static(id="title", markup=False)
        yield Input(placeholder=self.prompt, compact=True)
        yield OptionList(compact=True, markup=False)
        yield Footer()

    def on_mount(self) -> None:
        self.query_one(OptionList).can_focus = False
        self._fill("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._fill(event.value.strip())

    def on_input_submitted(self) -> None:
        self.query_one(OptionList).action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.exit(self.answer(event.option_id or ""))

    def action_move(self, rows: int) -> None:
        choices = self.query_one(OptionList)
        choices.highlighted = max(0, (choices.highlighted or 0) + rows)

    def _fill(self, typed: str) -> None:
        self.query_one("#title", Static).update(self.heading())
        self.query_one(OptionList).set_options(self.options(typed)).highlighted = 0

    def heading(self) -> str:
        raise NotImplementedError

    def options(self, typed: str) -> list[Option]:
        raise NotImplementedError

    def answer(self, key: str) -> Answer:
        raise NotImplementedError


def _gist(summary: str, room: int) -> str:
    return shortened(summary.partition(". ")[0].rstrip("."), max(room, 2))


class Choice(NamedTuple):
    game: str
    level: int


class GamePicker(_Picker[Choice]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "level(-1)", show=False, priority=True),
        Binding("right", "level(1)", "Level", key_display="left/right", priority=True),
    ]
    prompt = "Type to search, or type a spec such as hex:size=7; Enter plays"

    def __init__(self, level: int, ascii_only: bool = False) -> None:
        super().__init__(ascii_only)
        self._level, self._games = level, playable_games()

    def action_level(self, change: int) -> None:
        self._level = min(max(self._level + change, 1), len(LEVELS))
        self.query_one("#title", Static).update(self.heading())

    def heading(self) -> str:
        return f"Arena: pick a game to play at level {self._level} of {len(LEVELS)}"

    def options(self, typed: str) -> list[Option]:
        found = {n: s for n, s in self._games.items() if typed.lower() in f"{n} {s}".lower()}
        names = sorted(found, key=lambda name: (name != typed, typed.lower() not in name))
        rows = (
            Text.assemble(f" {name:14} ", (_gist(found[name], 73 - max(len(name), 14)), "dim"))
            for name in names
        )
        return list(map(Option, rows, names)) or [Option(Text(f" {typed}"), typed)]

    def answer(self, key: str) -> Choice:
        return Choice(key, self._level)


class RecordPicker(_Picker[int]):
    prompt = f"Type an id to list {_PAGE} games from it, or a name to sift the first; Enter opens"

    def __init__(self, archive: Archive, ascii_only: bool = False) -> None:
        super().__init__(ascii_only)
        self._archive = archive

    def heading(self) -> str:
        return f"Arena: {self._archive.last_id:,} games of {self._archive.source.identity}"

    def options(self, typed: str) -> list[Option]:
        first, part = (
            (int(typed), "") if typed.isdecimal() and len(typed) < 15 else (1, typed.lower())
        )
        options = []
        for record in self._archive.records(range(first, first + _PAGE)):
            if part in " ".join(record.players).lower():
                players = " - ".join(shortened(name, 22) for name in record.players)
                returns = " ".join(f"{value:g}" for value in record.returns)
                reason = record.reason * (record.reason != "finished")
                line = (
                    f"{record.id:7}  {players:47} {returns:>7} {len(record.moves):4} moves {reason}"
                )
                options.append(Option(Text(safe(line)), str(record.id)))
        return options

    def answer(self, key: str) -> int:
        return int(key)
