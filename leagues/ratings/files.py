"""Rates the games of several files together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from arena.games.errors import InputError
from arena.leagues import bot_files
from arena.leagues.formats.knockout import bracket
from arena.leagues.imports.layouts import WINNER_FIRST, Columns
from arena.leagues.plan import own_anchors
from arena.leagues.ratings.conditions import differences
from arena.leagues.ratings.pool import Pool
from arena.leagues.ratings.results import Results, Skipped, verify_anchors
from arena.leagues.ratings.sources import Source, from_exports, from_import, from_store, read_file
from arena.leagues.ratings.sprt import Sprt
from arena.leagues.ratings.standings import rate
from arena.leagues.records import UNSEATED
from arena.leagues.request import Request
from arena.leagues.store import Store, is_database

_NAMED_SKIPS = 10


def rate_files(
    paths: Sequence[Path],
    anchors: Mapping[str, float],
    request: Request,
    columns: Columns | None = None,
    seat_advantage: bool | None = None,
) -> Results:
    """By default a seat's advantage is fitted to the games whose seats are known."""
    if not paths:
        raise InputError("name at least one file of results, PGN, SGF or CSV")
    distinct = {path.resolve(): path for path in paths}.values()
    stored = [path for path in distinct if is_database(path)]
    texts = [path for path in distinct if path not in stored]
    sources, skipped, notices = _read_texts(texts, columns, bool(seat_advantage))
    has_exports = any(not source.imported for source in sources)
    sources = [from_store(path, has_exports) for path in stored] + sources
    pool = Pool(sources)
    run, outcomes = pool.run(), pool.outcomes
    verify_anchors(anchors, run.names)
    if request.sprt and len(run.names) != 2:
        raise InputError(f"sprt compares two entrants, not {len(run.names):,}")
    sprt = Sprt(*request.sprt) if request.sprt else run.sprt
    if request.sprt_model and not sprt:
        raise InputError("sprt_model needs --sprt")
    run = replace(run, sprt=sprt, sprt_model=request.sprt_model or run.sprt_model)
    if seat_advantage is False and not run.unlike_roles:  # Unlike roles have no such term.
        outcomes = outcomes._replace(pairing=np.full_like(outcomes.pairing, UNSEATED))
    results = rate(run, outcomes, anchors or own_anchors(pool.settings), with_equilibria=True)
    if results.games and (outcomes.pairing == UNSEATED).all():
        results = replace(results, model=results.model.replace("seat advantage fitted; ", ""))
    if len(paths) == len(stored) == 1:
        results = replace(results, bracket=bracket(pool.settings, run, pool.outcomes))
    for path in stored:
        with Store(path) as store:
            notices += bot_files.notices(store)
    notices = pool.notices + differences(sources) + notices + _skip_notices(skipped)
    return replace(results, notices=notices + results.notices, skipped=skipped if texts else None)


def _read_texts(
    paths: Sequence[Path], columns: Columns | None, is_seated: bool
) -> tuple[list[Source], list[Skipped], list[str]]:
    sources, skipped, notices = list[Source](), list[Skipped](), list[str]()
    lone_games, lone_skips, has_table = 0, list[Skipped](), False
    for number, path in enumerate(paths):
        kind, found = read_file(path, columns)
        own = list(found.exported)
        faulty = sorted(
            [*found.skipped, *(s for s in own if isinstance(s, Skipped))], key=lambda s: s.line
        )
        if not (count := len(found.scores) + len(found.skipped) + len(own)):
            raise InputError(f"{path} holds no games")
        if count == 1:  # SGF often has a file for each game. These are judged together.
            lone_games, lone_skips = lone_games + 1, lone_skips + faulty
        else:
            _verify_most_read(faulty, count, str(path))
        if is_seated and found.first_seat == WINNER_FIRST[0]:
            raise InputError(f"{path} lists the winner first, so it does not tell the seats")
        sources += from_exports((g for g in own if not isinstance(g, Skipped)), path, kind, number)
        if len(found.scores):
            sources.append(from_import(found, path, kind, number, is_seated))
        skipped, notices = skipped + faulty, notices + found.notices
        has_table |= kind == "CSV" and not own
    _verify_most_read(
        lone_skips, lone_games, str(paths[0]) if len(paths) == 1 else "the files of one game"
    )
    if columns and not has_table:
        raise InputError("columns is for CSV from other programs, and no file is that")
    return sources, skipped, notices


def _verify_most_read(skipped: Sequence[Skipped], games: int, where: str) -> None:
    if 2 * len(skipped) > games:
        raise InputError(
            f"{len(skipped):,} of {games:,} games in {where} cannot be rated: {_tally(skipped)}. "
            f"The first is {skipped[0]}"
        )


def _tally(skipped: Sequence[Skipped]) -> str:
    reasons = Counter(one.reason for one in skipped).most_common(5)
    return "; ".join(f"{reason} ({count:,})" for reason, count in reasons)


def _skip_notices(skipped: Sequence[Skipped]) -> list[str]:
    if not skipped:
        return []
    count, more = len(skipped), ["--json lists them all."] * (len(skipped) > _NAMED_SKIPS)
    head = f"{count:,} game{'s were' if count > 1 else ' was'} skipped: {_tally(skipped)}."
    return [head, *(f"Skipped {one}." for one in skipped[:_NAMED_SKIPS]), *more]
