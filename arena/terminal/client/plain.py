"""Play and replay one line at a time, for scripts and screen readers."""

import sys

from arena.api.reviews import Archive
from arena.games.chronicle import Move
from arena.games.errors import InputError, RulesError, safe
from arena.games.game import CHANCE
from arena.games.registry import GAMES
from arena.leagues.review import moments
from arena.leagues.table.table import Table
from arena.terminal.client import commands, words

LISTED_GAMES = 200


def say(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(safe(text).encode(encoding, "replace").decode(encoding), flush=True)


def ask(prompt: str) -> str | None:
    """The next line that is not blank, or None at the end of input."""
    say(prompt)
    lines = (line.strip().removeprefix("\ufeff") for line in iter(sys.stdin.readline, ""))
    return next(filter(None, lines), None)


def choose_game() -> str | None:
    return ask(f"Which game? {', '.join(GAMES)}, or any other that `arena games` lists.")


class Dialogue:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._told: dict[int, list[Move]] = {}
        self._viewer, self._stand_ins = "", 0

    def run(self) -> None:
        table = self._table
        self._introduce()
        while True:
            while not table.awaits_person and not table.result:
                if not table.people:
                    self._show()
                table.step()
            self._show()
            if not table.people or not self._converse():
                return

    def _introduce(self) -> None:
        table, self._told, self._stand_ins = self._table, {}, 0
        seats = ", ".join(f"seat {seat} is {name}" for seat, name in enumerate(table.names))
        say(f"{table.source.identity}: {seats}.")
        if table.people:
            say(f"Type a move, or one of: {words.COMMANDS}.")

    def _show(self) -> None:
        table, outlook = self._table, self._table.outlook()
        is_handed_over = (
            table.game.secret
            and not table.game.tempo
            and len(table.people) > 1
            and sys.stdin.isatty()
        )
        if is_handed_over and table.names[outlook.seat] != self._viewer:
            print("\x1b[2J\x1b[3J\x1b[H" * sys.stdout.isatty(), end="")  # Clears the screen.
            say(f"Hand over to {table.names[outlook.seat]}, who then presses Enter.")
            sys.stdin.readline()
        self._viewer, reader = table.names[outlook.seat], outlook.seat * table.game.secret
        # A sealed move is shown late, so what is new may come before what was told.
        told = set(map(id, self._told.get(reader, ())))
        for _, mover, text in words.move_lines([m for m in outlook.moves if id(m) not in told]):
            say(f"{'Chance' if mover == CHANCE else table.names[mover]}: {text}")
        self._told[reader] = outlook.moves
        for line in words.stand_ins(table)[self._stand_ins :]:
            say(line)
        self._stand_ins = len(table.rulings)
        say(outlook.text)
        if ending := words.result(table):
            say(ending)

    def _converse(self) -> bool:
        """Until the position changes; false if the person leaves."""
        table = self._table
        while True:
            prompt = "Type rematch or quit."
            if not table.result:
                turn = f"{table.names[table.mover]} (seat {table.mover}) to move:"
                prompt = words.question(table) or turn
            if (line := ask(prompt)) is None or line.lower() in ("quit", "exit"):
                return False
            try:
                if self._obey(line):
                    return True
            except RulesError:
                raise
            except InputError as error:
                say(f"Sorry, {error}")

    def _obey(self, line: str) -> bool:
        table = self._table
        match commands.read(table, line):
            case "hint", _:
                say("\n".join(words.hint(table, table.hint())))
            case "moves", _:
                say("Legal moves: " + (" ".join(table.outlook().legal.values()) or "none"))
            case "help", _:
                say(f"Type a move, or one of: {words.COMMANDS}.")
            case command, number:
                played = len(table.chronicle.moves)
                commands.carry_out(table, command, number)
                if len(table.chronicle.moves) < played:
                    self._told = {seat: table.outlook().moves for seat in range(table.game.seats)}
                if command == "rematch":
                    self._introduce()
                return True
        return False


def list_games(archive: Archive) -> None:
    for record in archive.records(range(1, LISTED_GAMES + 1)):
        returns = " ".join(f"{value:g}" for value in record.returns)
        say(f"{record.id}: {', '.join(record.players)}; returns {returns}; {record.reason}")
    say(f"Add an ID, from 1 to {archive.last_id}, to go through that game.")


def replay(archive: Archive, id_: int) -> None:
    (record, actions), game = archive.load(id_), archive.game
    say(f"Game {id_} of {archive.source.identity}, judged by {archive.judge.name}.")
    try:
        remarks = {verdict.ply: words.remark(game, verdict) for verdict in archive.review(id_)}
    except InputError as error:
        say(f"No evaluation: {error}")
        remarks = {}
    for number, chronicle in enumerate(moments(game, record, actions), 1):
        seat, ply = chronicle.position.seat, len(chronicle.moves)
        say(chronicle.text(max(0, seat) * game.secret))
        if ply < len(actions):
            remark = remarks.get(ply, record.moves[ply])
            say(f"{number}. {record.players[seat]} (seat {seat}): {remark}")
    facts = record.players, record.returns, record.reason, record.forfeit, record.ending
    say(words.outcome(game, *facts))
