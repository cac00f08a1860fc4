"""How a game of Go ends with engines and with people."""

import io
import json
from pathlib import Path

import pytest

import arena
from arena.api.tables import open_table
from harness import BOTS, fake, installed, invoke, run, stored

PASSER = f"{BOTS}:First,index=-1,name=passer"


def walls(black, white, size=7):
    return " ".join(f"{black}{row} {white}{row}" for row in range(1, size + 1))


INVADED = walls("E", "F") + " pass B4"
"""Black leads by 13.5, but is behind while B4 counts as alive."""


def against_engine(opponent, book=INVADED, **replies):
    Path("replies").write_text(json.dumps({"genmove": "= pass"} | replies))
    Path("book").write_text(book)
    agents = [fake("gtp", "fine"), opponent]
    arena.tournament("go:size=7", agents, games=2, openings="book", out="r.db", workers=1)
    return stored("r.db")


@pytest.mark.parametrize(
    "replies",
    [
        {},
        {"final_status_list": "= b4"},
        {"final_status_list": "? cannot score"},
        {"final_status_list": "= B4\nF1 F2 F3 F4 F5 F6 F7"},
    ],
    ids=["silent", "right", "failing", "wrong"],
)
def test_a_dead_stone_does_not_win_against_an_engine(replies):
    games = {game.players[0]: game for game in against_engine(PASSER, **replies)}
    assert (games["fake"].returns, games["fake"].ending) == ([1, -1], "B+13.5; dead: B4")


def test_an_engine_that_hangs_over_dead_stones_loses_only_its_say():
    Path("replies").write_text(json.dumps({"genmove": "= pass", "final_status_list": ""}))
    Path("book").write_text(INVADED)
    agents = [fake("gtp", "fine", ",startup=8"), PASSER]
    arena.tournament("go:size=7", agents, games=2, openings="book", tc="600", out="r.db")
    assert {(game.ending, game.forfeit) for game in stored("r.db")} == {("B+13.5; dead: B4", None)}


def test_two_engines_that_agree_are_believed():
    for game in against_engine(fake("gtp", "fine", "2"), final_status_list="="):
        assert (game.returns, game.ending) == ([-1, 1], "W+15.5")


def test_a_search_neither_loses_nor_wins_by_a_dead_stone():
    games = against_engine("mcts:sims=300", walls("E", "F") + " pass B4 pass")
    assert all(game.reason == "finished" for game in games)
    assert next(game for game in games if game.players[1] == "fake").returns == [1, -1]
    as_white = next(game for game in games if game.players[0] == "fake")
    assert as_white.moves[17] != "pass"  # That would end the game with B4 dead.


def test_our_own_agents_count_every_stone_among_themselves():
    Path("book").write_text(INVADED)
    arena.tournament("go:size=7", [PASSER, PASSER + "2"], games=2, openings="book", out="r.db")
    assert {game.ending for game in stored("r.db")} == {"W+15.5"}


def test_gnu_go_wins_without_taking_dead_stones():
    Path("plain.sh").write_text(
        f"{installed('gnugo')} --mode gtp --level 1 --chinese-rules --positional-superko"
        " | grep --line-buffered -v cleanup"
    )
    agents = ["gtp:cmd=sh plain.sh,name=GNU", "random"]
    results = arena.tournament("go:size=7", agents, games=6, out="r.db", workers=1)
    assert (results.standings[0].name, results.standings[0].points) == ("GNU", 6)
    assert any("dead" in game.ending for game in stored("r.db"))


def table(*agents, game="go:size=7"):
    return open_table(game, agents, out="games.db", seed=1)


def say(table, words):
    for word in words.split():
        table.play(table.parse(word))
        while not (table.awaits_person or table.result):
            table.step()


def test_people_may_change_the_marks_or_play_on():
    with table("human", "human") as at:
        say(at, INVADED + " pass pass")
        assert at.scoring.ending == "B+13.5; dead: B4" and not at.result
        say(at, "b4")
        assert at.scoring.ending == "W+15.5"
        with pytest.raises(arena.InputError, match="not accept, resume or a stone"):
            say(at, "A1")
        say(at, "resume B3 pass B5 pass A4 pass C4 pass pass accept")
    assert [(game.returns, game.ending) for game in stored("games.db")] == [([1, -1], "B+13.5")]


def test_a_game_left_before_agreement_is_kept_and_not_scored():
    with table("human", "human") as at:
        say(at, INVADED + " pass pass")
    assert not stored("games.db")
    with table("human", "human") as at:
        at.step()
        say(at, "accept")
    assert stored("games.db")[0].ending == "B+13.5; dead: B4"


def test_an_agent_does_not_let_a_person_mark_its_living_stones_dead():
    Path("wall.py").write_text(
        "class Wall:\n    def act(self, view):\n"
        "        return min([a for a in view.legal_actions if a % 7 == 3] or [49])\n"
    )
    with table("human", "wall.py:Wall") as at:
        say(at, "C1 C2 C3 C4 C5 C6 C7 pass D4")
        with pytest.raises(arena.InputError, match="disagrees on D7"):
            say(at, "accept")
        say(at, "D4 accept")
    assert stored("games.db")[0].ending == "W+14.5"


@pytest.mark.parametrize(("komi", "reason"), [(-60, "resignation"), (60, "forfeit")])
def test_our_agents_resign_a_lost_game_to_a_person_but_not_in_the_opening(komi, reason):
    with table("human", "mcts:sims=200", game=f"go:size=7,komi={komi}") as at:
        while not at.result and len(at.chronicle.moves) < 24 and not at.scoring:
            legal = at.outlook().legal
            say(at, next(name for a, name in legal.items() if 21 <= a < 35 or a >= 42))
        if not at.result:
            at.play(None)
    (game,) = stored("games.db")
    assert game.reason.startswith(reason) and (game.returns[0] > 0) == (komi < 0)
    assert len(game.moves) > 12 or komi > 0


def test_the_plain_client_replay_report_and_export_show_the_agreed_result():
    lines = f"{walls('F', 'G', 9)} pass B5 pass pass accept".replace(" ", "\n")
    said = run("play", "go:size=9", "human", "human", "--out", "games.db", input=lines).stdout
    assert " 5 . # . . . x o . ." in said and "accept, resume" in said
    replayed = invoke("replay", "games.db", 1, "--agent", "mcts:sims=20").stdout
    for text in (said, replayed):
        assert "B+19.5; dead: B5. human (seat 0) wins." in text and " 5 . # ." in text
    assert invoke("report", "games.db", "--out", "page.html").returncode == 0
    page = Path("page.html").read_text()
    assert "B+19.5" in page and "W+26.5" not in page
    arena.export("games.db", format="sgf", out="games.sgf")
    exported = Path("games.sgf").read_text()
    assert "RE[B+19.5]" in exported and "MA[be]" in exported


def test_a_served_agent_names_dead_stones_and_scores_without_them():
    plays = [f"play {'bw'[ply % 2]} {move}" for ply, move in enumerate(INVADED.split())]
    asked = ["final_score", *(f"final_status_list {word}" for word in ("dead", "alive", "odd"))]
    arena.serve("go:size=7", "random", commands=plays + asked, replies=(said := io.StringIO()))
    score, dead, alive, odd = said.getvalue().split("\n\n")[len(plays) : -1]
    assert (score, dead, odd) == ("= B+13.5", "= B4", "? syntax error")
    assert set(alive.split()) == {"=", *walls("E", "F").split()}


def at_the_table(moves, *agents):
    lines = moves.replace(" ", "\n")
    return run("play", "go:size=7", *agents, "--out", "games.db", input=lines).stdout


def test_a_bot_keeps_its_state_through_undo_leaving_and_resuming():
    Path("wall.py").write_text(
        "class Wall:\n"
        "    def __init__(self):\n"
        "        self.plan = [f'E{row}' for row in range(7, 0, -1)]\n"
        "    def act(self, view):\n"
        "        return view.sample().parse(self.plan.pop() if self.plan else 'pass')\n"
    )
    at_the_table("D1 D2 D3 undo D3 D4", "wall.py:Wall")
    at_the_table("D5 D6 D7 pass resume pass accept", "wall.py:Wall")
    [game] = stored("games.db")
    assert " ".join(game.moves) == f"{walls('D', 'E')} pass pass" and game.ending == "W+0.5"


def test_marks_are_kept_when_people_leave_during_the_count():
    assert "dead: B4" in at_the_table(f"{INVADED} pass pass B4 quit", "human", "human")
    at_the_table("accept", "human", "human")
    assert stored("games.db")[0].ending.startswith("W+")
