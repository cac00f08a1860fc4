import contextlib
import csv
import io
import json
import os
import pty
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import arena
from harness import BOTS, COMMAND, invoke, run, stored

PAIR = "tic_tac_toe", "random", "mcts:sims=50"


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tournament conect_four random mcts", "did you mean 'connect_four'"),
        ("tournament hex random mtcs", "did you mean 'mcts'"),
        ("tournament hex random mcts:sim=3", "did you mean 'sims'"),
        ("tournament hex random mcts:sims=-3", "at least 1"),
        ("tournament hex random mcts:seconds=nan", "finite"),
        ("tournament hex random", "2 to 1000 entrants"),
        ("tournament hex random:name=a mcts:name=a", "two entrants are named 'a'"),
        ("tournament hex random mcts --games many", "--games"),
        ("tournament hex random mcts alphabeta --games 10000000", "limited to 20,000,000"),
        ("tournament hex random mcts --workers 0", "workers"),
        ("tournament hex random mcts --format swis", "unknown format"),
        ("tournament hex random mcts --openings few", "few: No such file"),
        ("tournament hex random mcts --anchor random", "NAME=ELO"),
        ("tournament hex random mcts --gmes 2", "No such option"),
        ("tournament openspiel/hanabi:players=9 random random", "SIGABRT"),
        ("tournament openspiel/universal_poker:numPlayers=3 random random", "SIGSEGV"),
        ("tournament openspiel/misere random random", "Missing parameter"),
        ("tournament openspiel/kuhn_poker random mcts", "hidden information; try random, ismcts"),
        ("tournament hearts random alphabeta", "hidden information; try random, ismcts"),
        ("tournament goofspiel random mcts", "simultaneous moves; try random, ismcts"),
        ("tournament openspiel/skat random ismcts", "is too slow; try random or"),
        ("tournament kuhn_poker random cfr", "cfr is a learner"),
        ("tournament gym/Pendulum-v1 ismcts", "has continuous actions"),
        ("tournament gym/Taxi-v4:raining=true random", "raining"),
        ("tournament gym/Cartpole-v1 random", "did you mean 'gym/CartPole-v1'"),
        ("analyse hearts random --exploitability", "too large"),
        ("analyse openspiel/chess random --exploitability", "too large"),
        ("train kuhn_poker crf --out k", "did you mean 'cfr'"),
        ("train kuhn_poker cfr --out . ", "not an Arena training run"),
        ("train kuhn_poker cfr --out notes.txt", "not an Arena training run"),
        ("train kuhn_poker cfr --out k --minutes 0", "minutes"),
        ("train hearts cfr:method=exact --out k", "too large"),
        ("tournament hex random mcts --out notes.txt", "not an Arena results file"),
        ("tournament hex random mcts --out other.db", "not an Arena results file"),
        ("tournament hex random mcts --out .", "Is a directory"),
        ("tournament hex random mcts --out notes.txt/r.db", "cannot write"),
        ("tournament --config notes.txt", "not valid TOML"),
        ("export missing.db", "No such file"),
        ("ratings other.db", "not an Arena results file"),
        ("analyse connect_four mcts --moves 8", "move 1: '8' is not a move"),
        ("agents mtcs", "did you mean 'mcts'"),
    ],
)
def test_bad_input_gives_one_line_and_changes_nothing(arguments, message):
    Path("notes.txt").write_text("precious words")
    with contextlib.closing(sqlite3.connect("other.db")) as other:
        other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE games (id)")
    before, result = files(), invoke(*arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert len(result.stderr.splitlines()) == 1 and message in result.stderr
    assert files() == before


def test_json_stands_alone_on_standard_output():
    result = run("tournament", "tic_tac_toe", f"{BOTS}:First", "mcts", "--games", 10, "--json")
    answer = json.loads(result.stdout)
    assert answer["games"] == len(stored(answer["out"])) == 10 and "bots may print" in result.stderr
    fields = ["name", "elo", "low", "high", "games", "points", "forfeits", "mean_return"]
    assert list(answer["standings"][0])[:8] == fields and answer["standings"][0]["name"] == "mcts"
    assert answer["match"]["elo"] < 0 and answer["match"]["los"] < 50
    again = json.loads(run("ratings", answer.pop("out"), "--json").stdout)
    assert again == answer


def test_names_stay_text_in_the_table_and_in_a_spreadsheet():
    names = ["[bold]:smile:", "=1+1", "a','b; DROP TABLE games"]
    table = run(
        "tournament", "tic_tac_toe", *(f'random:name="{name}"' for name in names), "--out", "r.db"
    )
    assert all(name in table.stdout for name in names)
    rows = list(csv.DictReader(io.StringIO(run("export", "r.db", "--format", "csv").stdout)))
    assert {row["player_0"] for row in rows} == {names[0], "'=1+1", names[2]}
    lines = [json.loads(line) for line in run("export", "r.db").stdout.splitlines()]
    blanks = {"start": "", "ending": "", "notes": [], "objectives": [], "later_forfeits": []}
    assert all(line.pop("settings")["game"] == "tic_tac_toe" for line in lines)
    assert [blanks | line for line in lines] == [vars(game) for game in stored("r.db")]
    assert len(lines) == 300
    assert [row["moves"].split() for row in rows] == [line["moves"] for line in lines]


def test_export_never_overwrites():
    arena.tournament(PAIR[0], PAIR[1:], games=2, out="r.db")
    with pytest.raises(arena.InputError, match="File exists"):
        arena.export("r.db", out="r.db")
    arena.export("r.db", format="csv", out="games.csv")
    assert len(Path("games.csv").read_text().splitlines()) == 3


def test_a_config_file_gives_the_same_games_and_options_override_it():
    Path("league").mkdir()
    text = 'game = "tic_tac_toe"\nagents = ["random", "mcts:sims=50"]\n'
    text += 'games = 4\nseed = 3\nout = "r.db"'
    Path("league/t.toml").write_text(text, "utf-8-sig", newline="\r\n")
    run("tournament", "--config", "league/t.toml", "--games", 8)
    run("tournament", *PAIR, "--games", 8, "--seed", 3, "--out", "r.db")
    assert stored("league/r.db") == stored("r.db")
    Path("t.toml").write_text("gmaes = 4")
    with pytest.raises(arena.InputError, match="did you mean 'games'"):
        arena.tournament(config="t.toml")


def test_analyse_reads_a_file_of_positions(caplog):
    Path("p.txt").write_text(
        "start\n\n# A win in one\n  A1 a2  b1 b2 \n", "utf-8-sig", newline="\r\n"
    )
    result = run("analyse", "tic_tac_toe", "mcts:sims=99", "--positions", "p.txt", "--json")
    first, second = map(json.loads, result.stdout.splitlines())
    assert (first["simulations"], first["proven"]) == (99, False)
    assert (second["move"], second["value"], second["proven"]) == ("c1", 1, True)
    going, over = arena.analyse("tic_tac_toe", "random", positions=["start", "a1 a2 b1 b2 c1"])
    assert going.move and not over.move and "position 2: the game is over" in caplog.text


def test_analyse_lets_chance_move_first():
    [found] = arena.analyse("openspiel/backgammon", "mcts:sims=5")
    assert found.position != "start" and found.simulations == 5
    assert (
        arena.analyse("openspiel/backgammon", "random", moves=found.position)[0].seat == found.seat
    )


def test_lists():
    names = [game["name"] for game in json.loads(run("games", "--json").stdout)]
    assert {"kalah", "openspiel/chess"} < set(names) and "openspiel/crossword" not in names
    assert "2 to 19" in run("games", "hex").stdout
    assert "solver" in run("agents", "mcts").stdout


def test_standings_are_live_on_a_terminal():
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    command = [
        *COMMAND,
        "tournament",
        "connect_four",
        "random",
        "mcts:seconds=0.02",
        "--games",
        "30",
    ]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while data := os.read(screen, 65536):
            shown += data
    assert process.wait() == 0 and b"mcts:seconds=0.02" in shown and b"Elo" in shown


def test_importing_and_help_load_nothing_heavy():
    script = "import sys, arena.cli.outcome; print({'numpy', 'numba', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
    assert all(getattr(arena, name) is not None for name in arena.__all__)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("tour", ["tournament"]),
        ("tournament --cl", ["--cluster"]),
        ("play oth", ["othello"]),
        ("tournament hex random is", ["ismcts"]),
        ("train hex td", ["td3", "td", "tdleaf"]),
    ],
)
def test_the_shell_completes(typed, offered):
    words = {"COMP_WORDS": f"arena {typed}", "COMP_CWORD": str(len(typed.split()))}
    found = run(env=os.environ | words | {"_ARENA_COMPLETE": "complete_bash"})
    assert found.stdout.split() == offered
