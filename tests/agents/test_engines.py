import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import chess.pgn
import psutil
import pytest
from sgfmill import sgf, sgf_grammar, sgf_moves

import arena
from harness import alive, fake, installed, launch, run, stored, wait_for

GAMES = {"uci": "chess", "gtp": "go:size=9"}


def survivors():
    pids = map(int, Path("pids").read_text().split())
    return [pid for pid in pids if psutil.pid_exists(pid) and is_alive(pid)]


def is_alive(pid):
    try:
        return alive(psutil.Process(pid))
    except psutil.NoSuchProcess:
        return False


def match(protocol, manner, more="", opponent="random", **options):
    options = {"games": 2, "workers": 1, "out": "r.db"} | options
    return arena.tournament(GAMES[protocol], [fake(protocol, manner, more), opponent], **options)


@pytest.mark.parametrize("protocol", GAMES)
@pytest.mark.parametrize(
    ("manner", "reason"),
    [
        ("crash", "exit: the engine ended (exit status 3)"),
        ("hang", "timeout"),
        ("flood", "timeout"),
        ("babble", "timeout"),
        ("illegal", "illegal move 'a1a1x'"),
        ("none", "illegal move '(none)'"),
    ],
)
def test_a_bad_engine_forfeits_restarts_and_leaves_no_process(protocol, manner, reason):
    results = match(protocol, manner, ",depth=3" * (protocol == "uci"), timeout=1, openings=0)
    assert [(row.name, row.forfeits) for row in results.standings] == [("random", 0), ("fake", 2)]
    for game in stored("r.db"):
        assert game.reason.startswith(f"forfeit: {reason}") and game.players[game.forfeit] == "fake"
        assert len(game.moves) == 2 + game.forfeit  # It made a move in both games.
    wait_for(lambda: not survivors(), 5)


def test_a_move_on_a_stone_forfeits_and_a_resignation_only_loses():
    match("gtp", "taken", openings=0)
    assert {game.reason for game in stored("r.db")} == {"forfeit: illegal move A1"}
    results = match("gtp", "resign", openings=0, out="s.db")
    assert [(row.points, row.forfeits) for row in results.standings] == [(2, 0), (0, 0)]
    assert re.findall(r"RE\[(.*?)\]", run("export", "s.db", "--format", "sgf").stdout) == [
        "W+R",
        "B+R",
    ]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_hung_engine_does_not_outlive_the_run(stop):
    process = launch(
        "tournament", "chess", fake("uci", "hang"), "random", "--tc", 500, "--out", "r.db"
    )
    wait_for(Path("stuck").exists)
    process.send_signal(stop)
    process.communicate(timeout=10)
    wait_for(lambda: not survivors(), 5)


def test_an_engine_is_told_its_options_clocks_and_limits():
    more = ",option.level=4,option.Fast=False,nodes=50"
    match("uci", "fine", more, tc="3/20+0.5", openings=0)
    heard = Path("heard").read_text()
    assert "setoption name level value 4" in heard and "name Fast value false" in heard
    asked = re.findall(
        r"go wtime (\d+) btime (\d+) winc 500 binc 500 movestogo (\d) nodes 50", heard
    )
    assert [to_go for *_, to_go in asked[:4]] == ["3", "2", "1", "3"]
    assert asked[0][:2] == ("20000", "20000") and 41_000 < int(asked[3][0]) <= 41_500
    match("gtp", "fine", ",option.level=2", tc="90+1", openings=0, out="go.db")
    heard = Path("heard").read_text()
    for line in ("level 2", "boardsize 9", "komi 7.5", "time_settings 90 0 0", "time_left b 90 0"):
        assert f"\n{line}\n" in heard


@pytest.mark.parametrize(("margin", "forfeits"), [(0, 2), (5, 0)])
def test_the_margin_spares_a_late_move(margin, forfeits):
    results = (
        match("uci", "slow 1.2", tc="1+0.2", margin=margin)
        if margin
        else match("uci", "slow 1.5", tc="1+0.2")
    )
    assert sum(row.forfeits for row in results.standings) == forfeits
    assert not forfeits or {game.reason for game in stored("r.db")} == {
        "forfeit: timeout: out of time"
    }


@pytest.mark.parametrize(
    ("own", "other", "options", "plies", "points"),
    [
        (-700, 650, {"resign": "600,4"}, (7, 8), 0),
        (-700, None, {"resign": "600"}, (5, 6), 0),
        (5, -10, {"draw": "10,3,0"}, (6, 6), 1),
        (5, -10, {"draw": [10, 3, 5]}, (10, 10), 1),
        (-700, 100, {"resign": "600"}, None, None),  # The winner does not agree.
        (5, None, {"draw": "10,3,0"}, None, None),
    ],
)
def test_adjudication(own, other, options, plies, points):
    opponent = "random" if other is None else fake("uci", f"score {other}", "2")
    results = match("uci", f"score {own}", opponent=opponent, openings=0, **options)
    games = stored("r.db")
    assert {game.reason for game in games} == {"adjudication" if plies else "finished"}
    if plies:
        assert tuple(len(game.moves) for game in games) == plies
        assert next(row.points for row in results.standings if row.name == "fake") == points
        assert not any(row.forfeits for row in results.standings) and not results.notices


@pytest.mark.parametrize(
    "aside",
    [
        "info depth 9 score cp -900 upperbound pv a2a3",
        "info depth 9 score mate -3\tlowerbound",
        "info depth 9 multipv 2 score cp -900",
        "info depth 9 string score cp -900",
    ],
)
def test_only_an_exact_score_of_the_best_move_counts(aside):
    Path("chatter").write_text(f"info depth 8 score cp 5\n{aside}")
    match("uci", "chatty", opponent=fake("uci", "score 0", "2"), resign="600,1", draw="10,2,0")
    for game in stored("r.db"):
        assert game.returns == [0, 0]
        assert {note.score for note in game.notes if note.score is not None} == {0, 5}


@pytest.mark.parametrize(
    ("game", "book", "plies"),
    [
        ("chess", "e4 e5 Nf3 Nc6 Bc4 Bc5", 12),
        ("chess", "r1bqk1nr/pppp1ppp/2n5/2b1p3/2B1P3/5N2/PPPP1PPP/RNBQK2R w KQkq - 4 4", 6),
        ("chess", "r3k3/pp6/8/8/8/8/PP6/4K2R b - - 0 4", 5),
        ("chess:fen=r3k3/pp6/8/8/8/8/PP6/4K2R w - - 0 5", "a3", 4),
    ],
)
def test_a_draw_is_adjudicated_by_the_number_of_the_move(game, book, plies):
    Path("book").write_text(book)
    agents = [fake("uci", "score 0"), fake("uci", "score 1", "2")]
    arena.tournament(game, agents, games=2, openings="book", draw="10,1,6", out="r.db", workers=1)
    assert {(len(one.moves), one.reason) for one in stored("r.db")} == {(plies, "adjudication")}


def test_a_flag_only_draws_against_a_bare_king():
    Path("book").write_text("7k/8/8/8/8/8/PP6/KR6 w - - 0 1")
    match("uci", "hang", openings="book", tc="1")
    by_seat = {game.players.index("fake"): game for game in stored("r.db")}
    assert (by_seat[0].returns, by_seat[0].forfeit) == ([0, 0], None)
    assert (by_seat[1].returns, by_seat[1].forfeit) == ([1, -1], 1)
    assert "out of time" in by_seat[0].reason
    arena.export("r.db", format="pgn", out="r.pgn")
    assert Path("r.pgn").read_text().count('[Termination "time forfeit"]') == 2


KATAGO = {"kata-set-rules": "=", "kata-time_settings": "="}


@pytest.mark.parametrize(
    ("replies", "more", "tc", "lines"),
    [
        ({}, ",seconds=2", None, ["time_settings 0 2 1", "time_left b 2 1"]),
        (KATAGO, ",seconds=0.1", None, ["time_settings 0 0.1 1", "time_left b 0.1 1"]),
        (KATAGO, "", "20.5+0.25", ["kata-time_settings fischer 20.5 0.25", "time_left b 20.5 0"]),
    ],
)
def test_a_go_engine_is_told_the_time_that_was_asked(replies, more, tc, lines):
    Path("replies").write_text(json.dumps(replies))
    match("gtp", "resign", more, tc=tc, openings=0)
    assert set(lines) <= set(Path("heard").read_text().splitlines())


@pytest.mark.parametrize(
    ("replies", "seconds", "problem"),
    [
        ({}, 0.1, "takes only whole seconds, not seconds=0.1"),
        ({}, 2.5, "takes only whole seconds, not seconds=2.5"),
        ({"time_settings": "? unknown command"}, 1, "refuses time_settings"),
    ],
)
def test_a_time_that_a_go_engine_cannot_be_told_is_refused(replies, seconds, problem):
    Path("replies").write_text(json.dumps(replies))
    with pytest.raises(arena.InputError, match=problem):
        match("gtp", "fine", f",seconds={seconds}")


def test_katago_is_told_our_rules():
    Path("replies").write_text(json.dumps(KATAGO))
    match("gtp", "resign")
    rules = json.loads(re.findall("kata-set-rules (.*)", Path("heard").read_text())[-1])
    ours = {"scoring": "AREA", "ko": "POSITIONAL", "suicide": False, "friendlyPassOk": False}
    assert ours.items() <= rules.items()


@pytest.mark.parametrize(
    ("game", "agent", "problem"),
    [
        ("chess", "uci", "needs the option cmd"),
        ("chess", "uci:cmd=no-such-engine", "no program no-such-engine"),
        ("chess", "uci:cmd=true", "did not start as a UCI engine: the engine ended"),
        ("chess", "uci:cmd=cat,startup=3", "no answer within 3 s"),
        ("chess", "uci:cmd=true; touch x", "no program true;"),
        ("chess", "uci:cmd=true $(touch x) > x", "did not start"),
        ("chess", fake("uci", "fine", ",option.Levl=1"), "did you mean 'Level'"),
        ("chess", fake("uci", "fine", ",option.Level=10"), "at most 9"),
        ("chess", fake("uci", "fine", ",option.Fast=maybe"), "true or false"),
        ("go", fake("gtp", "fine", ",option.level=1\nquit"), "one line"),
        ("go", fake("uci", "fine"), "cannot play go"),
        ("hex", fake("gtp", "fine"), "cannot play hex"),
    ],
    ids=lambda value: value[-24:],
)
def test_what_is_no_engine_is_refused_before_play(game, agent, problem):
    with pytest.raises(arena.InputError, match=problem):
        arena.tournament(game, [agent, "random"], out="r.db")
    assert not Path("r.db").exists() and not Path("x").exists()


def test_a_run_resumes_from_another_folder_unless_the_engine_was_rebuilt(monkeypatch):
    script = Path("my engines/new")
    script.parent.mkdir()
    source = Path(__file__).parents[1] / "support/fake_engine.py"
    script.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{source}" uci fine\n')
    script.chmod(0o755)
    agents, out = ["uci:cmd=./my engines/new", "random"], Path("r.db").absolute()
    arena.tournament("chess", agents, games=2, out=out, workers=1)
    monkeypatch.chdir(script.parent)
    assert arena.resume(out).games == 2
    Path("new").write_text(Path("new").read_text() + "\n")
    with pytest.raises(arena.InputError, match="rebuilt"):
        arena.resume(out)


@pytest.mark.parametrize(
    ("named", "file"),
    [
        (" weights.json", "weights.json"),
        (" --net=net.pt", "net.pt"),
        (",option.net=a.bin", "a.bin"),
    ],
)
def test_the_files_that_an_engine_is_given_may_not_change_but_for_its_log(named, file):
    Path(file).write_text("1")
    match("gtp", f"resign 0 heard{named}")
    assert match("gtp", f"resign 0 heard{named}", games=4).games == 4
    Path(file).write_text("2")
    with pytest.raises(arena.InputError, match=f"{file}, which has changed"):
        match("gtp", f"resign 0 heard{named}", games=6)


def test_stockfish_plays_a_book_and_the_export_is_sound_pgn():
    engine, checker = installed("stockfish"), installed("pgn-extract")
    fens = [
        "4k3/8/8/8/8/8/4P3/R3K3 b Q - 3 40",
        "r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3",
    ]
    Path("book.epd").write_text("\n".join(fens))
    agents = [
        f"uci:cmd={engine},depth=6,name='a \"b\" \\ }}'",
        f"uci:cmd={engine},depth=1,option.Skill Level=0",
    ]
    done = run(
        "tournament",
        "chess",
        *agents,
        "--games",
        4,
        "--tc",
        "60+1",
        "--openings",
        "book.epd",
        "--out",
        "r.db",
        "--json",
    )
    assert json.loads(done.stdout)["match"]["elo"] > 0
    arena.export("r.db", format="pgn", out="r.pgn")
    checked = subprocess.run([checker, "-r", "r.pgn"], capture_output=True, text=True)
    assert "4 games matched out of 4" in checked.stderr and "Line number" not in checked.stderr
    with Path("r.pgn").open() as file:
        for record in stored("r.db"):
            game = chess.pgn.read_game(file)
            assert not game.errors and game.board().fen() == record.start in fens
            assert game.end().board().result(claim_draw=True) == game.headers["Result"]
            assert (
                record.ending in " ".join(game.end().comments[-1].split())
                and game.headers["Termination"] == "normal"
            )
            for node, note in zip(game.mainline(), record.notes, strict=True):
                assert node.clock() == pytest.approx(note.clock, abs=1e-3)
                score = node.eval().pov(not node.turn())
                assert (
                    score.score() == note.score
                    if abs(note.score) < 50_000
                    else (score > chess.engine.Cp(0)) == (note.score > 0)
                )
    again, before = arena.ratings("r.pgn"), arena.ratings("r.db")
    assert [(r.name, r.points) for r in again.standings] == [
        (r.name, r.points) for r in before.standings
    ]
    assert again.match.pentanomial == before.match.pentanomial
    assert len(arena.review("r.db", 1, agent=f"uci:cmd={engine},depth=2")) == len(
        stored("r.db")[0].moves
    )


def test_gnu_go_takes_dead_stones_so_that_the_score_is_its_own():
    engine = installed("gnugo")
    agents = [
        f"gtp:cmd={engine} --mode gtp --chinese-rules --max-level 0 --never-resign,name=GNU",
        "random",
    ]
    results = arena.tournament("go:size=9", agents, games=2, out="r.db", tc="600")
    assert results.standings[0].name == "GNU" and results.standings[0].points == 2
    arena.export("r.db", format="sgf", out="r.sgf")
    trees = sgf_grammar.parse_sgf_collection(Path("r.sgf").read_bytes())
    for tree, record in zip(trees, stored("r.db"), strict=True):
        game = sgf.Sgf_game.from_coarse_game_tree(tree)
        board, plays = sgf_moves.get_setup_and_moves(game)
        for colour, point in plays:
            point and board.play(*point, colour)
        lead = board.area_score() - game.get_komi()
        assert game.get_root().get("RE") == f"{'WB'[lead > 0]}+{abs(lead)}" == record.ending
        assert game.get_player_name("b") == record.players[0] and game.get_last_node().has_property(
            "WL" if plays[-1][0] == "w" else "BL"
        )
