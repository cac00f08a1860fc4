import base64
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

import arena
from arena.reporting.facts import gather
from harness import BOTS, GAMES, run, stored

NAMES = ["</script><script>document.title='hacked'</script>", "[bold]", "=1+1", "_$x^$ <b>&"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.sources = Counter(), [], []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())

    @property
    def viewer(self):
        return json.loads(re.search(r"const viewer = (.*);\n", "\n".join(self.texts))[1])

    def chart_texts(self):
        charts = (base64.b64decode(source.partition(",")[2]) for source in self.sources)
        return [[text.strip() for text in ElementTree.fromstring(c).itertext()] for c in charts]


@pytest.fixture
def results():
    kinds = ["random:"] * 3 + [f"{BOTS}:Faulty,fault=illegal,rate=0.2,"]
    entrants = [f'{kind}name="{name}"' for kind, name in zip(kinds, NAMES, strict=True)]
    return arena.tournament("tic_tac_toe", entrants, games=10, out="r.db")


def test_the_page_stands_alone_and_names_stay_text(results):
    answer = run("report", "r.db", "--out", "page.html", "--charts", "charts", "--json")
    page = Page(json.loads(answer.stdout)["out"])
    assert (page.tags["script"], page.tags["img"]) == (1, 6) and set(NAMES) <= set(page.texts)
    assert all(source.startswith("data:image/svg+xml;") for source in page.sources)
    assert set(NAMES[1:]) <= set(page.chart_texts()[0])
    assert str(round(results.standings[0].elo)) in page.texts and "forfeit: " in " ".join(
        page.texts
    )
    saved = {path.name: path.read_bytes()[:4] for path in Path("charts").iterdir()}
    expected = "ratings", "cross_table", "seats", "forfeits", "time", "lengths"
    assert saved == {f"{name}.png": b"\x89PNG" for name in expected}


def test_its_figures_are_those_of_the_stored_games(results):
    facts, games = gather(Path("r.db"), {}), stored("r.db")
    lengths = {plies: count for plies, count in enumerate(facts.lengths) if count}
    assert lengths == Counter(len(game.moves) for game in games)
    assert facts.seat_returns[0] == pytest.approx(sum(g.returns[0] for g in games) / len(games))
    assert max(facts.seconds, key=facts.seconds.get) == NAMES[3]
    shown = Page(arena.report("r.db")).viewer["games"]
    assert any("forfeit" in game["reason"] for game in shown) and len(shown) == 12
    for game, id_ in zip(shown, facts.samples, strict=True):
        labels = [label.rpartition(" ")[2] for label, _ in game["frames"]]
        assert labels == ["Start", *games[id_ - 1].moves]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_viewer_runs_in_a_browser(results):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --user-data-dir=profile --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *flags.split(), arena.report("r.db").absolute().as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert '<div id="board"><div><span' in dom and "<title>tic_tac_toe: Arena" in dom


def test_a_training_run_has_its_curves_and_tree():
    game, learner = f"{GAMES}:SeenRace", "alphazero:games=8,sims=4,batch=32,name=$a$"
    options = {"steps": 6, "every": 2, "league": "alphastar", "anchors": ["random"]}
    arena.train(game, learner, out="run", rating_games=8, **options)
    page = Page(arena.report("run", charts="charts", format="svg"))
    assert {"Elo over time", "Losses and other figures", "Family tree"} <= set(page.texts)
    elo, losses, tree, *_ = page.chart_texts()
    assert "random" in elo and "Policy loss" in losses and "$a$/main-exploiter" in tree
    assert ElementTree.parse("charts/family_tree.svg")
    assert "--game" in page.viewer["note"] and not page.viewer["rows"]
    assert Page(arena.report("run", game=game)).viewer["rows"]


@pytest.mark.parametrize("game", ["hearts", "gym/CartPole-v1"])
def test_other_kinds_of_game(game):
    entrants = ["random"] * min(2, arena.load_game(game).seats)
    arena.tournament(game, entrants, games=1, out="r.db")
    page = Page(arena.report("r.db"))
    assert "Mean returns" in page.texts and len(page.viewer["games"][0]["frames"]) > 8


def test_it_never_writes_over_results(results):
    for out in ("r.db", "notes.txt"):
        with pytest.raises(arena.InputError, match=r"must end in \.html"):
            arena.report("r.db", out=out)
    assert len(stored("r.db")) == results.games
