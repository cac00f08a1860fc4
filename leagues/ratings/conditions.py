"""Says when games that are rated together were played under different conditions."""

from collections.abc import Sequence

from arena.agents.clock import LONGEST
from arena.leagues.ratings.sources import Source
from arena.leagues.store import Settings

_LISTED = 6


def differences(sources: Sequence[Source]) -> list[str]:
    """One notice, or none. What a file does not say is not taken to differ."""
    files: dict[str, dict[str, str]] = {}
    for source in sources:
        known = source.imported.conditions if source.imported else _stored(source.settings)
        for name, values in known.items():
            for value in sorted(values):
                files.setdefault(name, {}).setdefault(value, str(source.path))
    told = []
    for name, paths in files.items():
        is_one_file = len(set(paths.values())) == 1
        listed = [value if is_one_file else f"{value} in {path}" for value, path in paths.items()]
        if listed[1:]:
            told.append(f"{name} {', '.join(listed[:_LISTED])}{', ...' * bool(listed[_LISTED:])}")
    notice = f"The games' conditions differ, yet they are rated together: {'; '.join(told)}."
    return [notice] if told else []


def _stored(settings: Settings | None) -> dict[str, set[str]]:
    if not settings:
        return {}
    book = settings.book_hash and f"from the book {settings.book_hash[:8]}"
    values = {
        "clock": settings.tc,
        "margin": f"{settings.margin:g}",
        "timeout": settings.timeout < LONGEST and f"{settings.timeout:g}",
        "openings": book or (settings.openings and f"of {settings.openings} random plies"),
        "adjudication of losses": ",".join(map(str, settings.resign or ())),
        "adjudication of draws": ",".join(map(str, settings.draw or ())),
    }
    return {name: {str(value or "none")} for name, value in values.items()}
