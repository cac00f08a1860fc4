"""The full screen of `arena play` for games that run on while nobody presses a key."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.timer import Timer

from arena.leagues.table.table import Table
from arena.terminal.client.playing import PlayApp

_ARROWS = {"left": "left", "right": "right", "up": "up", "down": "down", "space": "fire"}
_LETTERS = {"a": "left", "d": "right", "w": "up", "s": "down", "f": "fire"}
_GEAR, _SLOWEST, _FASTEST = 1.25, 1.0, 30.0


class RealTimeApp(PlayApp):
    """Terminals report no key's release, so a press, or its repeat, lasts for one frame."""

    CSS = PlayApp.CSS + "#moves { display: none; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(k, f"press(0, '{v}')", show=False, priority=True) for k, v in _LETTERS.items()),
        *(Binding(k, f"press(-1, '{v}')", show=False, priority=True) for k, v in _ARROWS.items()),
        Binding("p,ctrl+p", "pause", "Pause", priority=True, key_display="p"),
        Binding("minus", "shift(-1)", "Slower", key_display="-"),
        Binding("plus,equals_sign", "shift(1)", "Faster", key_display="+"),
    ]
    takes_turns = False

    def __init__(self, table: Table, ascii_only: bool = False) -> None:
        super().__init__(table, ascii_only, pause=0)
        game, self._clock = table.game, list[Timer]()
        self._tempo, self._pressed = game.tempo or _SLOWEST, dict[int, int]()
        self._actions = {game.action_name(action): action for action in range(game.actions)}
        self._is_paused = not self._is_watching

    def on_mount(self) -> None:
        self.action_shift(0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if parameters in (("hint",), ("undo",)):
            return False
        return action == "pause" or super().check_action(action, parameters)

    def action_press(self, person: int, name: str) -> None:
        """The letters are the first person's, and the arrows the last's."""
        if self._table.people and not self.moment.ending:
            self._pressed[self._table.people[person]] = self._actions.get(name, 0)
            self._is_paused = self._is_resigning = False

    def action_shift(self, gears: int) -> None:
        self._tempo = min(max(self._tempo * _GEAR**gears, _SLOWEST), _FASTEST)
        while self._clock:
            self._clock.pop().stop()
        self._clock.append(self.set_interval(1 / self._tempo, self._tick))

    def action_resign(self) -> None:
        self._is_paused = True
        super().action_resign()

    def action_command(self, line: str) -> None:
        self._is_paused = not self._is_watching
        super().action_command(line)

    def _tick(self) -> None:
        if not (self.is_busy or self._is_paused or self.moment.ending):
            pressed, self._pressed = self._pressed, {}
            self._change("", lambda: self._table.frame(pressed))

    def _go_on(self) -> None:
        """Agents that move before the first person do so at once; all else waits for the clock."""
        if not (self._is_watching or self.is_busy or self.moment.is_own_turn or self.moment.ending):
            self._change("", self._table.step)

    def _prompt(self) -> str:
        if self._is_watching:
            return "Paused." * self._is_paused
        keys = "The arrows or W, A, S and D move; Space fires."
        if len(self._table.people) > 1:
            keys = "W and S for the first, and the arrows for the second."
        return keys + " Press one to go on." * self._is_paused
