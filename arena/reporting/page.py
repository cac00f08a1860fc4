"""`arena.report`."""

import base64
import io
import warnings
from collections.abc import Mapping
from importlib import resources
from os import PathLike
from pathlib import Path
from typing import Literal

import jinja2
import matplotlib
from matplotlib.figure import Figure

from arena.games.errors import InputError, unknown
from arena.reporting.charts import STYLE, Chart
from arena.reporting.charts import charts as draw_charts
from arena.reporting.facts import gather
from arena.reporting.samples import samples

_FORMATS = "png", "svg"
_MOST_INCIDENTS = 50


def report(
    file: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    charts: str | PathLike[str] | None = None,
    format: Literal["png", "svg"] | str = "png",
    anchors: Mapping[str, float] | None = None,
    game: str | None = None,
) -> Path:
    """Write a results file or a training run as one HTML page, and give the page's path.

    `charts` names a folder in which to save each chart too, in `format`. `game` names rules that
    are in a file, for drawing the sample games.
    """
    source = Path(file).expanduser()
    usual = source / "report.html" if source.is_dir() else source.with_name(f"{source.name}.html")
    page = Path(out).expanduser() if out else usual
    if page.suffix.lower() not in (".html", ".htm") or page.resolve() == source.resolve():
        raise InputError(f"the report's name must end in .html, and not be its source: {page}")
    if format not in _FORMATS:
        raise unknown("format", format, _FORMATS)
    facts = gather(source, anchors or {})
    viewer = samples(facts, game)
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser has more fonts.
        drawn = list(draw_charts(facts))
        images = {chart.name: _embedded(chart) for chart in drawn}
        for chart in drawn if charts else ():
            path = Path(charts or "").expanduser() / f"{chart.name}.{format}"
            _write(path, _rendered(chart.figure, format))
    template = resources.files("arena.reporting").joinpath("page.html").read_text("utf-8")
    html = jinja2.Template(template, autoescape=True, trim_blocks=True, lstrip_blocks=True).render(
        facts=facts,
        results=facts.results,
        charts={chart.name: chart for chart in drawn},
        images=images,
        incidents=facts.incidents.most_common(_MOST_INCIDENTS),
        viewer=viewer,
    )
    _write(page, html.encode(errors="replace"))
    return page


def _rendered(figure: Figure, format: str) -> bytes:
    stream = io.BytesIO()
    figure.savefig(
        stream, format=format, dpi=200, metadata={"Date": None} if format == "svg" else {}
    )
    return stream.getvalue()


def _embedded(chart: Chart) -> str:
    """As an image, an SVG can neither run scripts nor restyle the page."""
    return "data:image/svg+xml;base64," + base64.b64encode(_rendered(chart.figure, "svg")).decode()


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
