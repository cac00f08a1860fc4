"""Results from SGF: one game, or a collection."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sgfmill import sgf_grammar

from arena.games.board.go import COLUMNS
from arena.games.errors import InputError
from arena.games.rng import digest
from arena.leagues.exports.settings import from_tag
from arena.leagues.exports.sgf import OWN_PROPERTY
from arena.leagues.imports import exported
from arena.leagues.imports.imported import (
    Imported,
    fingerprints,
    identities,
    name_faults,
    name_of,
    screened,
    verify_spelling,
)
from arena.leagues.imports.notation import (
    MISSING,
    UNFINISHED,
    UNKNOWN,
    first_score,
    go_score,
    number,
)
from arena.leagues.ratings.results import Skipped

_START = re.compile(rb"\(\s*;")
_NEXT_GAME = re.compile(rb"\(\s*;\s*(?![BW]\s*\[)(?=[^;]*P[BW]\s*\[)")
"""Unlike a variation, it names players."""
_CONDITIONS = {"SZ": "board", "KM": "komi", "HA": "handicap", "TM": "clock", "GM": "SGF's game"}
_USUAL = {"SZ": "19", "HA": "0", "GM": "1"}


class _Game(NamedTuple):
    line: int
    facts: dict[str, str]
    """The first value of each property of the main line. Empty if the game is damaged."""
    moves: list[bytes]
    stones: list[bytes]
    """Those that were set up."""


def declared_encoding(text: str) -> str | None:
    found = re.search(r"\bCA\s*\[([\w.:-]+)\]", text)
    return found[1] if found else None


def read(text: str, path: Path) -> Imported:
    if not (games := list(_games(text.encode()))):
        raise InputError(f"{path} holds no games in SGF")
    own = [
        exported.checked(functools.partial(_exported, game), path, place + 1, game.line)
        for place, game in enumerate(games)
        if _is_exported(game)
    ]
    places = [place for place, game in enumerate(games) if not _is_exported(game)]
    games = [games[place] for place in places]
    texts = [game.facts.get(name, "") for game in games for name in ("PB", "PW")]
    names, players = list(map(name_of, texts)), np.arange(len(texts)).reshape(-1, 2)
    verify_spelling(texts, players, path, lambda rows: [games[row].line for row in rows])
    scores = np.array([_score(game.facts.get("RE", "")) for game in games])
    faults = {
        "it is malformed or cut short": np.array([not game.facts for game in games], bool),
        "it is unfinished": scores == UNFINISHED,
        "its RE is not a result": scores == UNKNOWN,
        "it has no result": scores == MISSING,
        **name_faults(identities(names)[players]),
    }
    good, bad, reasons = screened(faults)
    skipped = [
        Skipped(str(path), places[row] + 1, games[row].line, reason)
        for row, reason in zip(bad.tolist(), reasons, strict=True)
    ]
    games = [games[row] for row in good]
    moves = np.array([digest(b" ".join(game.stones + game.moves)) for game in games], np.int64)
    plies = np.array([len(game.moves) for game in games])
    prints = fingerprints(moves, players[good], scores[good], plies)
    return Imported(
        names, players[good], scores[good], fingerprints=prints, first_seat="black",
        conditions=_conditions(games), skipped=skipped, exported=own,
    )  # fmt: skip


def _games(data: bytes) -> Iterator[_Game]:
    """sgfmill's own reader of collections gives up on all games for a fault in one."""
    at, line = 0, 1
    while start := _START.search(data, at):
        line += data.count(b"\n", at, start.start())
        end = sgf_grammar.tokenise(data, start.start())[1]
        try:
            tree = sgf_grammar.parse_sgf_game(data[start.start() : end])
            nodes = list(sgf_grammar.main_sequence_iter(tree))
        except ValueError:
            following = _NEXT_GAME.search(data, start.end())
            nodes, end = [], following.start() if following else len(data)
        values = {name: own[0] for node in reversed(nodes) for name, own in node.items()}
        facts = {name: sgf_grammar.simpletext_value(raw).decode() for name, raw in values.items()}
        moves = [node[colour][0] for node in nodes for colour in "BW" if colour in node]
        stones = [point for node in nodes for name in ("AB", "AW") for point in node.get(name, ())]
        yield _Game(line, facts, moves, stones)
        at, line = end, line + data.count(b"\n", start.start(), end)


def _score(text: str) -> float:
    """Of Black. Chess's 1-0 would not say whose win it is."""
    if (score := go_score(text)) != UNKNOWN:
        return score
    score = 0.5 if number(text) == 0 else first_score(text)
    return UNKNOWN if score in (0, 1) else score


def _conditions(games: list[_Game]) -> dict[str, set[str]]:
    found = {}
    for name, label in _CONDITIONS.items():
        values = {game.facts.get(name, _USUAL.get(name, "")) for game in games} - {""}
        found[label] = {text if np.isnan(number(text)) else f"{number(text):g}" for text in values}
    return found


def _is_exported(game: _Game) -> bool:
    facts = game.facts
    return OWN_PROPERTY in facts or (
        facts.get("EV") == "Arena" and {"GN", "RO", "GC"} <= set(facts)
    )


def _exported(game: _Game) -> dict[str, Any]:
    facts, size = game.facts, int(game.facts["SZ"])
    black = {1.0: 1.0, 0.5: 0.0, 0.0: -1.0}[_score(facts["RE"])]
    points = ([letter - ord("a") for letter in move] for move in game.moves)
    return {
        "players": [facts["PB"], facts["PW"]],
        "returns": [black, -black],
        "reason": facts["GC"],
        "forfeit": int(black > 0) if facts["GC"].startswith("forfeit") else None,
        "round": int(facts["RO"]) - 1,
        "moves": [
            f"{COLUMNS[at[0]]}{size - at[1]}" if at and at[0] < size else "pass" for at in points
        ],
    } | from_tag(facts.get(OWN_PROPERTY, ""))
