import json
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

import arena
from arena.api.tables import open_table
from arena.games.errors import AmbiguousMoveError, IllegalMoveError, UnknownMoveError
from harness import BOTS, COMMAND, GAMES, after, load_game, run, stored

FIRST = f"{BOTS}:First,name=first"
WIN = "b2\nc1\na3\n"


def play(*arguments, lines=""):
    result = run("play", *arguments, "--out", "games.db", input=lines)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_bad_moves_are_named_and_asked_again():
    said = play("tic_tac_toe", FIRST, lines="\ufeff B 2\r\n\r\nzz\ra1\nc\nundo\nundo\nhint\n" + WIN)
    for complaint in ("is not a move of this game; legal moves: b1 c1", "not legal here; legal"):
        assert complaint in said
    assert "ambiguous; it may mean: c1 c2 c3" in said and "no move to take back" in said
    assert "win estimate" in said and "first: a1" in said and "human (seat 0) wins." in said


@pytest.mark.parametrize(
    ("game", "moves", "typed", "outcome"),
    [
        ("breakthrough", "", " A7 B6 ", "a7b6"),
        ("liars_dice", "d1 d2", "2 - 5", "2-5"),
        ("openspiel/tic_tac_toe", "", "X(1, 1)", "x(1,1)"),
        ("openspiel/chess", "e4 e5 b4 c5 d3 h6 Be3 h5", "B x c5", "Bxc5"),
        ("openspiel/chess", "", "nf3", "Nf3"),
        ("openspiel/chess", "", "e5", IllegalMoveError),
        ("openspiel/chess", "", "castle", UnknownMoveError),
        ("openspiel/chess", "", "N", AmbiguousMoveError),
        ("connect_four", "", "#3", "4"),
        ("goofspiel", "5 1 2 6", "1", IllegalMoveError),
    ],
)
def test_notation(game, moves, typed, outcome):
    position = after(load_game(game), moves)
    if isinstance(outcome, str):
        assert position.move_text(position.parse(typed)) == outcome
    else:
        with pytest.raises(outcome):
            position.parse(typed)


def test_end_of_input_and_ctrl_c_keep_the_game():
    said = play("tic_tac_toe", FIRST, lines="b2\n")
    command = shlex.split(said.rpartition("Go on with: arena ")[2])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *command], **pipes) as process:
        print("c1", file=process.stdin, flush=True)
        assert any("first: b1" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert "The game is kept" in process.stdout.read() and process.wait() == 130
    assert "wins" in run(*command, input="a3\n").stdout
    assert [game.moves for game in stored("games.db")] == [["b2", "a1", "c1", "b1", "a3"]]
    assert "first: a1" not in run(*command, input="").stdout


def test_a_person_is_rated_among_a_tournaments_agents():
    entrants = [FIRST, "random"]
    arena.tournament("tic_tac_toe", entrants, games=10, out="games.db")
    play("tic_tac_toe", FIRST, lines=WIN + "seat 0\n" + WIN + "rematch\nresign\n")
    arena.tournament("tic_tac_toe", entrants, games=20, out="games.db")
    games = stored("games.db")
    assert [game.id for game in games] == list(range(1, 24))
    assert [(game.players, game.opening) for game in games[11:13]] == [
        (["human", "first"], 0),
        (["first", "human"], 0),
    ]
    row = next(row for row in arena.ratings("games.db").standings if row.name == "human")
    assert (row.games, row.points) == (3, 2)


def test_a_solo_player_gets_the_tournaments_seeds():
    game = f"{GAMES}:Gamble"
    arena.tournament(game, ["random"], games=3, out="games.db", seed=9)
    play(game, lines="1\nrematch\n1\n")
    seeds = [record.seed for record in stored("games.db")]
    assert seeds[3:] == seeds[:2]


def test_partners_are_rated_as_a_team():
    play(f"{GAMES}:Race:seats=4,paired=true,goal=1", "random", lines="0\n")
    assert stored("games.db")[0].players == ["human + random", "random"] * 2


@pytest.mark.parametrize(
    ("game", "why"), [("leduc_poker", "hidden information"), ("openspiel/2048", "chance has moved")]
)
def test_undo_never_reveals(game, why):
    with open_table(game, ["human"] * load_game(game).seats, out="games.db") as table:
        table.play(next(iter(table.outlook().legal)))
        with pytest.raises(arena.InputError, match=why):
            table.undo()


def test_with_no_game_it_asks_and_a_fitting_agent_plays():
    assert "seat 1 is ismcts:sims=15" in play("--level", 2, lines="kuhn_poker\n")
    assert not Path("games.db").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("othello --level 11", "at most 10"),
        ("othello random --level 3", "--level chooses the opponent"),
        ("othello --seat 2", "from 0 to 1"),
        ("othello random random random", "has 2 seats, not 3"),
        ("othello random random --seat 0", "every seat has an agent"),
        ("othello human:nam=a", "did you mean 'name'"),
        ("othello human:name=random random", "two entrants are named"),
        ("hearts mcts", "try random, ismcts"),
        ("othello --out other.db", "has game tic_tac_toe, not othello"),
    ],
)
def test_bad_input(arguments, message):
    if "other.db" in arguments:
        run("play", "tic_tac_toe", "random", "random", "--out", "other.db")
    result = run("play", *arguments.split(), input="")
    assert result.returncode == 2 and message in result.stderr


@pytest.mark.parametrize("judge", ["mcts:sims=50000", "alphabeta:depth=9"])
def test_blunders_are_the_moves_that_change_the_result_under_best_play(judge):
    play("tic_tac_toe", "human", "human", lines="a1\nb1\nc1\na2\nb2\nc2\na3\n")
    lines = run("replay", "games.db", 1, "--agent", judge, "--json").stdout.splitlines()
    assert [v["move"] for v in map(json.loads, lines) if v["blunder"]] == ["b1", "c1", "a2"]
    assert (
        "b1 is a blunder, from 50% to 0%; better is b2"
        in run("replay", "games.db", 1, "--agent", "alphabeta:depth=9").stdout
    )


def test_an_agent_without_values_judges_by_playing_on():
    play("tic_tac_toe", FIRST, FIRST)
    assert [verdict.value for verdict in arena.review("games.db", 1, agent=FIRST)] == [
        1,
        -1,
    ] * 3 + [1]
    assert "1: first, first; returns 1 -1" in run("replay", "games.db").stdout
    assert "has no game 2" in run("replay", "games.db", 2).stderr


def test_a_file_named_in_results_is_not_run_unasked():
    game = f"{GAMES}:Race:goal=4"
    play(game, "random", "random")
    with pytest.raises(arena.InputError, match="name their file with --game"):
        arena.review("games.db", 1)
    with pytest.raises(arena.InputError, match="were played with Race:goal=4"):
        arena.review("games.db", 1, game=f"{GAMES}:Race")
    assert arena.review("games.db", 1, game=game)[0].value == 1


def test_who_resigns_hearts_sees_the_result_at_once():
    said = play("hearts", "random", lines="resign\n")
    assert said.count("to move:") == 1 and "human resigned. " in said
    (game,) = stored("games.db")
    assert (game.forfeit, game.returns[0]) == (0, 0) and min(game.returns[1:]) >= 0 < max(
        game.returns
    )


@pytest.mark.parametrize("is_bot", [True, False])
def test_an_adjourned_game_keeps_a_forfeit_or_resignation(is_bot):
    crash = f"{BOTS}:Faulty,fault=crash,name=Bo"
    agents = ["human", crash if is_bot else "human:name=Bo", "random", "random"]
    with open_table("hearts", agents, out="games.db", seed=1) as table:
        while not table.rulings:
            if table.awaits_person:
                table.play(None if table.mover else min(table.outlook().legal))
            else:
                table.step()
    with open_table("hearts", agents, out="games.db") as table:
        assert [ruling.loser for ruling in table.rulings] == [1]
        while not table.result:
            assert table.mover != 1
            table.play(min(table.outlook().legal)) if table.awaits_person else table.step()
    (game,) = stored("games.db")
    assert (game.forfeit, game.returns[1], game.later_forfeits) == (1, 0, [])


def test_a_bot_with_other_weights_is_not_taken_for_the_one_that_played():
    Path("bot.py").write_text(
        "class Bot:\n    def act(self, view):\n"
        "        return view.legal_actions[int(open('weights.json').read())]\n"
    )
    Path("weights.json").write_text("0")
    assert "wins" in play("tic_tac_toe", "bot.py:Bot", lines=WIN)
    play("tic_tac_toe", "bot.py:Bot")
    Path("weights.json").write_text("-1")
    refused = run("play", "tic_tac_toe", "bot.py:Bot", "--out", "games.db")
    assert refused.returncode == 2 and "weights.json, which has changed" in refused.stderr
