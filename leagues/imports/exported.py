"""Games that Arena exported, read back. Those of earlier versions lack the run's settings."""

import functools
import json
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from arena.games.errors import InputError
from arena.games.rng import digest
from arena.leagues.exports.rows import active
from arena.leagues.exports.settings import parse_settings
from arena.leagues.imports.notation import number
from arena.leagues.ratings.results import Skipped
from arena.leagues.records import FINISHED
from arena.leagues.store import Settings

_NEEDED = "reason", "forfeit", "round", "moves"


class Exported(NamedTuple):
    """What ratings need of a `GameRecord`."""

    settings: Settings | None
    players: list[str]
    returns: list[float]
    round: int
    seed: int
    """Or -1, if the export does not have it."""
    moves: int
    """A hash."""
    start: int
    """Likewise."""
    incidents: list[tuple[int | None, str]]
    """Unless the rules finished the game: the seat, if one forfeited, and the reason."""
    objectives: list[float]

    @classmethod
    def of(cls, fields: Mapping[str, Any], settings: Settings | None) -> "Exported":
        """From the fields of a `GameRecord`. Raises ValueError, TypeError or LookupError."""
        players, returns = list(map(str, fields["players"])), list(map(float, fields["returns"]))
        reason, later = str(fields.get("reason", FINISHED)), fields.get("later_forfeits") or ()
        incidents = [(fields.get("forfeit"), reason)] * (reason != FINISHED)
        incidents += [(forfeit["seat"], str(forfeit["reason"])) for forfeit in later]
        seats, seed = range(len(settings.teams if settings else players)), fields.get("seed", -1)
        incidents = [(None if seat is None else seats.index(seat), why) for seat, why in incidents]
        if (
            not len(seats) == len(players) == len(returns) > 0
            or not all(players)
            or not math.isfinite(sum(returns))
        ):
            raise ValueError
        seed = seed if isinstance(seed, int) and 0 <= seed < 2**63 else -1
        moves, start = " ".join(fields["moves"]), str(fields.get("start") or "")
        hashes = digest(moves.encode()), digest(start.encode()) if start else 0
        vector = list(map(float, fields.get("objectives") or ()))
        round_ = int(fields["round"]) % 2**63
        return cls(settings, players, returns, round_, seed, *hashes, incidents, vector)


def checked(
    fields: Callable[[], Mapping[str, Any]], path: Path, game: int | None, line: int
) -> Exported | Skipped:
    """`fields` reads those of a `GameRecord`, and any `settings`."""
    try:
        given = fields()
        text = given.get("settings") or ""
        text = text if isinstance(text, str) else json.dumps(text)
        return Exported.of(given, parse_settings(text) if text else None)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
        return Skipped(str(path), game, line, "it is damaged, or not as Arena exports games")


def from_jsonl(text: str, path: Path) -> Iterator[Exported | Skipped]:
    if '"returns"' not in text:
        raise InputError(f"{path} is JSON that Arena did not export; save its games as CSV")
    for line, row in enumerate(text.split("\n"), 1):
        if row := row.strip("\ufeff \t"):
            yield checked(functools.partial(json.loads, row), path, None, line)


def is_header(row: list[str]) -> bool:
    heads = set(_heads(row))
    return heads >= {"player_0", "return_0"} and bool(heads & {*_NEEDED[:2], "settings"})


def _heads(row: list[str]) -> list[str]:
    return [cell.strip("\ufeff ").casefold() for cell in row]


def from_csv(rows: Iterator[tuple[int, list[str]]], path: Path) -> Iterator[Exported | Skipped]:
    """`rows` begin with the header, and follow their lines' numbers. Joined files have several."""
    heads: list[str] = []
    for line, row in rows:
        if not heads or ("player_0" in row and is_header(row)):
            heads = _heads(row)
            if lacking := [head for head in _NEEDED if head not in heads]:
                raise InputError(
                    f"{path} is an export without the column {lacking[0]}, which rating needs; "
                    "rate its results file, or export that again"
                )
            seats = range(sum(f"player_{seat}" in heads for seat in range(len(heads))))
        elif any(map(str.strip, row)):
            yield checked(functools.partial(_fields, heads, row, seats), path, None, line)


def _fields(heads: list[str], row: list[str], seats: range) -> dict[str, Any]:
    """A spreadsheet may have saved the file, with decimal commas and rounded seeds."""
    cells = dict(zip(heads, row, strict=False))
    seed, forfeit = cells.get("seed", "").strip(), cells["forfeit"].strip()
    return {
        "players": [active(cells[f"player_{seat}"]) for seat in seats],
        "returns": [number(cells[f"return_{seat}"]) for seat in seats],
        "reason": cells["reason"],
        "forfeit": number(forfeit) if forfeit else None,
        "round": number(cells["round"]),
        "seed": int(seed) if seed.isdecimal() else -1,
        "moves": active(cells["moves"]).split(),
        "start": active(cells.get("start", "")),
        "objectives": active(cells.get("objectives", "")).split(),
        "later_forfeits": json.loads(later) if (later := cells.get("later_forfeits")) else [],
        "settings": cells["settings"] if "settings" in heads else "",
    }
