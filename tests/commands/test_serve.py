import io
import shlex
import subprocess
import time

import chess
import chess.engine
import pytest

import arena
from harness import COMMAND, installed, run, stored


def replies(game, agent, *commands):
    stream = io.StringIO()
    arena.serve(game, agent, commands=commands, replies=stream)
    return stream.getvalue()


def test_python_chess_drives_it():
    with chess.engine.SimpleEngine.popen_uci(
        [*COMMAND, "serve", "chess", "alphabeta"], timeout=200
    ) as engine:
        engine.ping()
        board = chess.Board("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1")
        assert engine.play(board, chess.engine.Limit(depth=3)).move.uci() == "a1a6"
        assert engine.analyse(chess.Board(), chess.engine.Limit(nodes=500))["nodes"] == 500
        board = chess.Board()
        while board.ply() < 30 and not board.is_game_over():
            board.push(
                engine.play(board, chess.engine.Limit(white_clock=0.3, black_clock=0.3)).move
            )
        with engine.analysis(chess.Board()) as endless:
            time.sleep(0.2)
            endless.stop()
            assert endless.wait().move in chess.Board().legal_moves


def test_it_moves_past_unclaimed_draws_and_survives_bad_input():
    shuffle = "g1f3 g8f6 f3g1 f6g8 " * 3
    said = replies(
        "chess",
        "random",
        "nonsense",
        "",
        "position fen x",
        "go",
        "position startpos moves e2e5",
        f"position startpos moves {shuffle}",
        "go movetime x",
        "position fen k7/8/8/8/8/8/8/K7 w - - 0 1",
        "go",
        "position startpos moves f2f3 e7e5 g2g4 d8h4",
        "go wtime -5",
    )
    moves = [line.split()[1] for line in said.splitlines() if line.startswith("bestmove")]
    assert moves[0] == moves[3] == "0000" and said.count("info string") == 2
    assert chess.Move.from_uci(moves[1]) in chess.Board().legal_moves and moves[2].startswith("a1")


def test_gtp_commands():
    dialogue = {
        "1 protocol_version": "=1 2",
        "known_command genmove": "= true",
        "dance": "? unknown command",
        "boardsize 4": "? unacceptable size",
        "boardsize 9": "=",
        "komi 0.5 # a comment": "=",
        "play b e5": "=",
        "play black D4": "=",
        "play w E5": "? illegal move",
        "play w": "? syntax error",
        "play w Z9": "? illegal move",
        "play w pass": "=",
        "play b pass": "=",
        "final_score": "= B+80.5",
        "play w a1": "=",
        "7 final_status_list dead": "=7 A1",
        "undo": "=",
        "final_status_list dead": "=",
        "8 final_score": "=8 B+80.5",
        "clear_board": "=",
        "9 undo": "?9 cannot undo",
        "quit": "=",
    }
    said = replies("go:size=9", "random", *dialogue, "name")
    assert [reply.strip() for reply in said.split("\n\n")[:-1]] == list(dialogue.values())


@pytest.mark.parametrize(
    ("protocol", "game", "agent"),
    [("uci", "chess", "alphabeta:depth=3"), ("gtp", "go:size=9", "mcts:sims=300")],
)
def test_a_served_agent_wins_a_tournament_as_an_engine(protocol, game, agent):
    engine = (
        f"{protocol}:cmd={shlex.join([*COMMAND, 'serve', game, agent])},startup=200,name=served"
    )
    results = arena.tournament(game, [engine, "random"], games=4, tc="100+1", out="r.db", workers=1)
    assert results.standings[0].name == "served" and results.standings[0].points >= 3.5
    assert {game.reason for game in stored("r.db")} == {"finished"}


def test_gnu_go_accepts_its_moves():
    commands = ["boardsize 9", "clear_board", *["genmove b", "genmove w"] * 30]
    moves = replies("go", "mcts:sims=50", *commands).replace("=", "").split()
    plays = [f"play {'bw'[i % 2]} {move}" for i, move in enumerate(moves)]
    script = "\n".join([*commands[:2], *plays, ""])
    heard = subprocess.run(
        [installed("gnugo"), "--mode", "gtp"], input=script, capture_output=True, text=True
    )
    assert heard.stdout.split() == ["="] * 62


def test_other_games_are_refused():
    done = run("serve", "hex", "random")
    assert done.returncode == 2 and "only chess" in done.stderr and not done.stdout
