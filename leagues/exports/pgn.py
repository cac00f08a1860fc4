"""Games of chess as PGN. Their moves are stored in SAN, so none is played through again."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from arena.games import centipawns
from arena.games.chess.rules import START, Chess
from arena.leagues.exports.settings import public, to_tag
from arena.leagues.records import FINISHED, PLY_LIMIT
from arena.leagues.scoresheet import Note
from arena.leagues.store import GameRecord, Settings
from arena.leagues.stored_rules import own_game

_RESULTS = {1: ("1-0", "White wins"), 0: ("1/2-1/2", "Draw"), -1: ("0-1", "Black wins")}
_TERMINATIONS = {
    "finished": "normal",
    "resignation": "normal",
    "timeout": "time forfeit",
    "illegal": "rules infraction",
    "crash": "abandoned",
    "exit": "abandoned",
}
"""By the first word of the reason. Any other is an adjudication."""
_WIDTH = 79
OWN_TAG = "Arena"


def write_pgn(games: Iterable[GameRecord], settings: Settings, stream: TextIO) -> None:
    from arena.games.chess import bridge

    rules, shared = own_game(settings, Chess, "pgn"), public(settings)
    for game in games:
        board = bridge.read_fen(game.start or rules.fen)
        result, why = _RESULTS[round(game.returns[0])][0], game.reason.removeprefix("forfeit: ")
        tags = {
            "Event": "Arena",
            "Site": "?",
            "Date": "????.??.??",
            "Round": game.round + 1,
            "White": game.players[0],
            "Black": game.players[1],
            "Result": result,
            **({} if board.fen() == START else {"SetUp": 1, "FEN": board.fen()}),
            "TimeControl": settings.tc or "-",
            "PlyCount": len(game.moves),
            "Termination": _TERMINATIONS.get(re.split(r"\W", why)[0], "adjudication"),
            OWN_TAG: to_tag(game, shared),
        }
        for name, value in tags.items():
            escaped = re.sub(r'([\\"])', r"\\\1", str(value))
            stream.write(f'[{name} "{escaped}"]\n')
        words = [*_moves(game, board.ply()), *f"{{{_ending(game)}}}".split(), result]
        stream.write("\n" + "\n".join(_wrapped(words)) + "\n\n")


def _moves(game: GameRecord, first_ply: int) -> Iterator[str]:
    is_interrupted = True
    for i, move in enumerate(game.moves):
        number, is_black = divmod(first_ply + i, 2)
        yield (
            f"{number + 1}{'...' if is_black else '.'} {move}"
            if is_interrupted or not is_black
            else move
        )
        remarks = _remarks(game.notes[i], is_black) if game.notes else []
        if is_interrupted := bool(comment := "book" if i < game.opening else " ".join(remarks)):
            yield f"{{{comment}}}"


def _remarks(note: Note, is_black: int) -> list[str]:
    """An evaluation is from White's side."""
    remarks = []
    if note.score is not None:
        score = -note.score if is_black else note.score
        mate = centipawns.mate_in(score)
        # The mover counts its mate from before this move, and PGN from after it.
        worth = (
            f"{score / 100:z.2f}"
            if mate is None
            else f"#{mate - (note.score > 0) * (1 - 2 * is_black)}"
        )
        remarks.append(f"[%eval {worth}{f',{note.depth}' if note.depth else ''}]")
    for name, seconds in (("clk", note.clock), ("emt", note.seconds)):
        if seconds is not None:
            minutes, thousandths = divmod(round(1000 * seconds), 60_000)
            remarks.append(
                f"[%{name} {minutes // 60}:{minutes % 60:02}:{thousandths / 1000:06.3f}]"
            )
    return remarks


def _ending(game: GameRecord) -> str:
    cause = {FINISHED: game.ending, PLY_LIMIT: "the ply limit"}.get(game.reason, game.reason)
    return re.sub(r"[{}\[\]%]", "", f"{_RESULTS[round(game.returns[0])][1]} by {cause}")


def _wrapped(words: list[str]) -> Iterator[str]:
    line = words[0]
    for word in words[1:]:
        if len(line) + 1 + len(word) > _WIDTH:
            yield line
            line = word
        else:
            line += f" {word}"
    yield line
