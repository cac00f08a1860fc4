"""The full screen, driven by Textual's pilot."""

import random
from pathlib import Path

import pytest

import arena
from arena.api.reviews import Archive
from arena.api.tables import open_table
from arena.games.registry import GAMES
from arena.terminal.client.pickers import GamePicker, RecordPicker
from arena.terminal.client.playing import PlayApp
from arena.terminal.client.replaying import ReplayApp
from harness import BOTS, stored
from pilots import drive, screen, until

FIRST = f"{BOTS}:First,name=first"


async def settled(pilot):
    await until(pilot, lambda: not pilot.app.is_busy)


async def enter(pilot, line):
    await pilot.press(*line, "enter")
    await settled(pilot)


async def click(pilot, spot):
    board = pilot.app.board
    await pilot.pause()
    await pilot.click(board, offset=tuple(map(int, board.scene.canvas.places()[spot])))
    await settled(pilot)


def at_table(game, agents, script, ascii_only=False, **options):
    async def start(pilot):
        await settled(pilot)
        await script(pilot, pilot.app)

    with open_table(game, agents, **{"out": "games.db", "seed": 1} | options) as table:
        drive(PlayApp(table, ascii_only, pause=0), start)


@pytest.mark.parametrize(
    "game", ["othello:size=4", "breakthrough:rows=5,columns=3", "hearts", "goofspiel:cards=5"]
)
def test_a_whole_game_by_mouse(game):
    async def script(pilot, app):
        rng = random.Random(0)
        while not app.moment.ending:
            await click(pilot, rng.choice(list(app.board.scene.choices)))
        assert app.moment.ending[:20] in screen(app)

    at_table(game, ["random"], script)
    (record,) = stored("games.db")
    assert (record.players[:2], record.reason) == (["human", "random"], "finished")


def test_a_whole_solo_game_by_arrow_keys():
    async def script(pilot, app):
        while not app.moment.ending:
            legal = [name.lower() for name in app.moment.outlook.legal.values()]
            await pilot.press(legal[len(app.moment.outlook.moves) // 2 % len(legal)])
            await settled(pilot)
        assert "Game over" in screen(app)

    at_table("openspiel/2048:max_tile=32", [], script)
    assert stored("games.db")[0].returns[0] > 32


def test_keys_typing_hint_undo_resign_and_rematch():
    async def script(pilot, app):
        def moves():
            return [move.text for move in app.moment.outlook.moves]

        await pilot.press("enter", "right", "down", "enter")  # The first only shows the cursor.
        await settled(pilot)
        assert moves() == ["b2", "a1"]
        for line, complaint in {"zz": "not a move", "a1": "not legal", "c": "ambiguous"}.items():
            await enter(pilot, line)
            assert complaint in screen(app) and "c3" in screen(app)
        await enter(pilot, " C 1")
        assert moves() == ["b2", "a1", "c1", "b1"]
        await pilot.press("ctrl+t")
        await settled(pilot)
        assert "a3 100% (proven)" in screen(app)
        await pilot.press("ctrl+z")
        await settled(pilot)
        assert moves() == ["b2", "a1"] and "proven" not in screen(app)
        await enter(pilot, "rematch")
        assert "resign first" in screen(app)
        await pilot.press("ctrl+r", "ctrl+r")
        await settled(pilot)
        assert "human resigned. first (seat 1) wins." in screen(app)
        await pilot.press("ctrl+n")
        await until(pilot, lambda: app.moment.is_own_turn)
        assert (app.moment.names, moves()) == (["first", "human"], ["a1"])

    at_table("tic_tac_toe", [FIRST], script)
    (record,) = stored("games.db")
    assert (record.moves, record.returns, record.forfeit) == (["b2", "a1"], [-1, 1], 0)


def test_the_screen_lives_while_an_agent_thinks():
    async def script(pilot):
        await until(pilot, lambda: "Thinking" in screen(pilot.app))
        await pilot.press(*"abc")
        assert "abc" in screen(pilot.app) and pilot.app.is_busy
        Path("enough").touch()
        await settled(pilot)
        assert len(pilot.app.moment.outlook.moves) == 1

    with open_table("connect_four", [f"{BOTS}:Pondering"], seat=1, out="games.db") as table:
        drive(PlayApp(table), script)


def test_people_who_share_a_screen_do_not_see_each_others_cards():
    async def script(pilot, app):
        for name, other in (("Ada", "Bo"), ("Bo", "Ada")):
            assert f"Hand over to {name}" in screen(app) and "Chance" not in screen(app)
            await pilot.press("enter")
            assert screen(app).count("Chance") == 1 and f"Your move, {other}" not in screen(app)
            await enter(pilot, "bet")

    at_table("kuhn_poker", ["human:name=Ada", "human:name=Bo"], script)
    assert stored("games.db")[0].players == ["Ada", "Bo"]


def test_agents_in_every_seat_are_watched_and_names_stay_text():
    async def script(pilot, app):
        await until(pilot, lambda: app.moment.ending)
        assert "[bold] (seat 0) wins" in screen(app) and "<script>" in screen(app)

    at_table("tic_tac_toe", [f"{BOTS}:First,name=[bold]", f"{BOTS}:First,name=<script>"], script)


@pytest.mark.parametrize("ascii_only", [False, True])
@pytest.mark.parametrize("game", [name for name, game in GAMES.items() if not game.tempo])
def test_every_game_fits_the_smallest_screen(game, ascii_only):
    game = (
        "go:size=17" if game == "go" else game
    )  # The full board is one row too tall, and scrolls.

    async def script(pilot):
        board = pilot.app.board
        assert board.parent.region.contains_region(board.region)
        assert board.scene.choices.keys() <= board.scene.canvas.places().keys() != set()
        assert screen(pilot.app).isascii() == ascii_only

    with open_table(game, ["human"] * arena.load_game(game).seats, out="games.db") as table:
        table.prepare = lambda: None
        app = PlayApp(table, ascii_only)
        app._unveiled = table.names[table.mover]
        drive(app, script)


def test_chess_is_played_by_clicking_and_typing_with_a_choice_of_promotion():
    async def script(pilot, app):
        await click(pilot, 49)
        places = app.board.scene.canvas.places()
        await click(pilot, max(places))  # The last button.
        for square in (7, 15):  # Black's are numbered from its own side.
            await click(pilot, square)
        await enter(pilot, "b8b7")
        assert all(move in screen(app) for move in ("b8=R+", "Kh7", "Rb7+"))

    at_table("chess:fen=7k/1P6/8/8/8/8/8/K7 w - - 0 1", ["human", "human"], script)


def test_the_picker_finds_a_game_and_sets_the_level():
    async def script(pilot):
        await pilot.press(*"hearts", "down", "right", "right", "enter")

    assert drive(GamePicker(5), script) == ("openspiel/hearts", 7)
    assert not Path("runs").exists()


def test_replay_steps_and_marks_the_blunder():
    agents = [f"{BOTS}:First,name=[bold]", FIRST]
    arena.tournament("tic_tac_toe", agents, games=2, openings=0, out="games.db")
    archive = Archive.open("games.db", None, None)

    async def pick(pilot):
        assert "[bold] - first" in screen(pilot.app)
        await pilot.press("down", "enter")

    async def script(pilot):
        app = pilot.app
        await until(pilot, lambda: app.is_judged)
        await pilot.press("b")
        assert app.index == 2 and "b1 ??" in screen(app) and "better is b2" in screen(app)
        await pilot.press("right", "end", "left")
        assert app.index == 6 and "█" in screen(app).splitlines()[-4]
        await pilot.press("escape")

    assert drive(RecordPicker(archive), pick) == 2
    assert drive(ReplayApp(archive, 2), script) is True


def test_a_rematch_waits_for_the_other_person():
    async def script(pilot, app):
        for line in ("pass", "bet", "pass", "rematch"):
            if app.is_veiled:
                await pilot.press("enter")
            await enter(pilot, line)
        assert "Hand over to Bo" in screen(app) and "Chance" not in screen(app)

    at_table("kuhn_poker", ["human:name=Ada", "human:name=Bo"], script)


def test_dead_stones_are_shown_and_a_click_disputes_them():
    async def script(pilot, app):
        for move in [f"{column}{row}" for row in range(1, 8) for column in "EF"]:
            await enter(pilot, move)
        for move in ("pass", "B4", "pass", "pass"):
            await enter(pilot, move)
        assert "B+13.5; dead: B4" in screen(app) and "# dead" in screen(app)
        spots = {name: spot for spot, name in app.moment.outlook.legal.items()}
        await click(pilot, spots["B4"])
        assert "W+15.5; no stone is dead" in screen(app)
        await click(pilot, spots["accept"])
        assert "wins" in screen(app)

    at_table("go:size=7", ["human", "human"], script)
    assert stored("games.db")[0].ending == "W+15.5"
