"""Games of Go as a collection in SGF."""

from collections.abc import Iterable
from typing import TextIO

from arena.agents.clock import TimeControl
from arena.games.board import counting
from arena.games.board.go import COLUMNS, Go
from arena.leagues.exports.settings import public, to_tag
from arena.leagues.records import FINISHED
from arena.leagues.store import GameRecord, Settings
from arena.leagues.stored_rules import own_game

OWN_PROPERTY = "XA"


def write_sgf(games: Iterable[GameRecord], settings: Settings, stream: TextIO) -> None:
    from sgfmill import sgf

    rules, run = own_game(settings, Go, "sgf"), public(settings)
    shared: dict[str, object] = {"KM": rules.white_gets, "RU": "Chinese", "EV": "Arena"}
    if settings.tc:
        shared |= {"TM": TimeControl.parse(settings.tc).seconds, "OT": settings.tc}
    for game in games:
        record = sgf.Sgf_game(rules.rows)
        own = {"PB": game.players[0], "PW": game.players[1], "RE": _result(game), "GC": game.reason}
        for name, value in (shared | own | {"GN": str(game.id), "RO": str(game.round + 1)}).items():
            record.get_root().set(name, value)
        node = record.get_root()
        node.set(OWN_PROPERTY, to_tag(game, run))
        for ply, move in enumerate(game.moves):
            node, colour = node.new_child(), "bw"[ply % 2]
            node.set_move(
                colour, None if move == "pass" else (int(move[1:]) - 1, COLUMNS.index(move[0]))
            )
            if game.notes and (clock := game.notes[ply].clock) is not None:
                node.set(f"{colour.upper()}L", round(clock, 3))
        if dead := counting.dead_in(rules, game.ending):
            node.set("MA", {(rules.rows - 1 - at // rules.rows, at % rules.rows) for at in dead})
        stream.write(record.serialise().decode())


def _result(game: GameRecord) -> str:
    if game.reason == FINISHED or not game.returns[0]:
        return counting.score_in(game.ending) or "0"
    is_forfeit = game.forfeit is not None and "resignation" not in game.reason
    how = "R" if not is_forfeit else "T" if game.reason.startswith("forfeit: timeout") else "F"
    return f"{'B' if game.returns[0] > 0 else 'W'}+{how}"
