"""Results files and their exports, rated alone and together."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest

import arena
from harness import ROOT

BOTS = """
import json
from pathlib import Path


class First:
    def act(self, view):
        return view.legal_actions[0]


class Last:
    def act(self, view):
        return view.legal_actions[-1]


class Crash:
    def act(self, view):
        raise RuntimeError('a "quoted" ] word, and it\\'s 100% \\\\ odd')


class Weighted:
    def __init__(self):
        self.move = json.loads(max(Path().glob("weights*.json")).read_text())
        Path("log.txt").write_text(str(id(self)))

    def act(self, view):
        return view.legal_actions[self.move]
"""
SEED = 918_273_645_546
TWO = ["random:name=Zoë", "random:name==B"]
CRASH = "bots.py:Crash"
RUNS = {
    "repeats": ("tic_tac_toe", ["bots.py:Last", "bots.py:First"], {"games": 200}),
    "anchors": ("connect_four", [*TWO, CRASH], {"anchors": {"Zoë": 1500}}),
    "poker": ("leduc_poker", ["bots.py:Last", "random"], {"games": 60, "sprt": "0,10"}),
    "hearts": ("hearts", [*TWO, CRASH, f"{CRASH},name=other"], {"games": 8}),
    "solo": ("gridworld", [*TWO, CRASH], {}),
    "team": ("spread", TWO, {"games": 4}),
    "objectives": ("deep_sea_treasure", TWO, {}),
    "chess": ("chess", [*TWO, CRASH], {"games": 4, "tc": "60+1", "anchors": {"=B": 9}}),
    "go": ("go:size=5", [*TWO, CRASH], {}),
}


@pytest.fixture(autouse=True)
def bots():
    Path("bots.py").write_text(BOTS)


def play(out, game="tic_tac_toe", agents=TWO, **options):
    return arena.tournament(game, agents, **{"games": 10, "workers": 1} | options, out=out)


def figures(*files):
    """All that is printed but the notices, to six decimals."""
    shown = arena.ratings(*files).to_dict() | {"notices": None, "skipped": None}
    return json.loads(json.dumps(shown), parse_float=lambda text: round(float(text), 6))


@pytest.mark.parametrize("run", RUNS)
def test_an_export_rates_as_its_results_file_and_counts_once(run):
    game, agents, options = RUNS[run]
    play("r.db", game, agents, seed=SEED, **options)
    stored, notices = figures("r.db"), arena.ratings("r.db").notices
    files = ["r.csv", "r.jsonl", *["r.pgn"] * (run == "chess"), *["r.sgf"] * (run == "go")]
    for file in files:
        arena.export("r.db", out=file)
        text = Path(file).read_text("utf-8")
        Path(f"twice.{file}").write_text(text * 2, "utf-8")
        assert str(SEED) not in text and text.startswith("{") == (file == "r.jsonl")
        assert figures(file) == figures(file, "r.db") == figures(f"twice.{file}") == stored
        assert sorted(arena.ratings(file).notices) == sorted(notices)
    assert figures(*files) == stored
    assert f"{stored['games']} games stand more" in arena.ratings(files[0], "r.db").notices[0]


def test_an_earlier_export_adds_nothing_to_its_extended_run_but_another_run_does():
    play("a.db")
    arena.export("a.db", out="a.csv")
    play("a.db", games=20)
    play("b.db", seed=1)
    assert figures("a.csv", "a.db") == figures("a.db")
    assert arena.ratings("a.csv", "b.db").games == 20


def test_an_export_that_a_spreadsheet_saved_still_counts_once():
    play("r.db", "leduc_poker")
    arena.export("r.db", out="r.csv")
    games = list(csv.DictReader(Path("r.csv").read_text("utf-8").splitlines()))
    with Path("s.csv").open("w", encoding="utf-8-sig") as new:
        writer = csv.DictWriter(new, list(games[0]), delimiter=";")
        writer.writeheader()
        for game in games:
            numbers = {"seed": f"{int(game['seed']):.2E}", "return_0": game["return_0"]}
            writer.writerow(game | {key: text.replace(".", ",") for key, text in numbers.items()})
    assert figures("s.csv") == figures("s.csv", "r.db") == figures("r.db")


@pytest.mark.parametrize(
    ("game", "file"),
    [("leduc_poker", "r.jsonl"), ("hearts", "r.jsonl"), ("chess", "r.pgn"), ("go:size=5", "r.sgf")],
)
def test_an_export_without_settings_is_rated_by_what_its_games_show(game, file):
    games = play("r.db", game, [*TWO, CRASH], games=6).games
    arena.export("r.db", out=file)
    added = r', "settings": .*(?=\}$)|^\[Arena .*\n|XA\[(?:\\.|[^\]])*\]'
    text, count = re.subn(added, "", Path(file).read_text("utf-8"), flags=re.M)
    Path(file).write_text(text, "utf-8")
    assert count == games and figures(file)["standings"] == figures("r.db")["standings"]
    assert figures(file, "r.db") == figures("r.db")


def test_the_first_releases_export_counts_once_beside_its_results_file():
    for name in ("results.db", "games.jsonl"):
        shutil.copy(ROOT / "tests/formats/1" / name, name)
    assert figures("games.jsonl")["standings"] == figures("results.db")["standings"]
    assert figures("games.jsonl", "results.db") == figures("results.db")


def test_a_damaged_line_of_an_export_is_named():
    play("r.db")
    arena.export("r.db", out="r.jsonl")
    Path("r.jsonl").write_bytes(Path("r.jsonl").read_bytes()[:-20])
    results = arena.ratings("r.jsonl")
    assert results.games == 9 and [one.line for one in results.skipped] == [10]


@pytest.mark.parametrize(
    ("game", "one", "other", "told"),
    [
        ("tic_tac_toe", {"tc": "5"}, {"tc": "10+1"}, "clock 5 in a.db, 10+1 in b."),
        ("tic_tac_toe", {"openings": "none"}, {"openings": 2}, "none in a.db, of 2 random plies"),
        ("tic_tac_toe", {}, {"timeout": 3}, "timeout 10 in a.db, 3 in b."),
        ("chess", {}, {"resign": "600"}, "adjudication of losses none in a.db, 600"),
    ],
)
def test_files_with_different_conditions_say_so(game, one, other, told):
    play("a.db", game, games=2, **one)
    play("b.db", game, games=2, seed=1, **other)
    play("c.db", game, games=4, seed=2, **one)
    arena.export("b.db", out="b.csv")
    assert all(told in arena.ratings("a.db", file).notices[0] for file in ("b.db", "b.csv"))
    assert not any("conditions" in notice for notice in arena.ratings("a.db", "c.db").notices)


def test_an_anchor_holds_from_whichever_file_has_it():
    play("a.db")
    play("b.db", seed=1, anchors={"Zoë": 1200})
    assert {row.name: row.elo for row in arena.ratings("a.db", "b.db").standings}["Zoë"] == 1200


@pytest.mark.parametrize("newer", ["weights.json", "weights2.json"])
def test_a_bot_that_read_other_weights_is_another_entrant(newer):
    agents = ["bots.py:Weighted", "random"]
    Path("weights.json").write_text("0")
    play("a.db", agents=agents)
    play("b.db", agents=agents, seed=1)
    Path(newer).write_text("-1")
    play("c.db", agents=agents, seed=2)
    assert arena.ratings("a.db", "b.db").games == 20
    with pytest.raises(arena.InputError, match=f"Weighted in c.db is not .* a.db: .* {newer}"):
        arena.ratings("a.db", "c.db")
