"""Arcade games on the full screen."""

import time

import pytest

from arena.api.tables import open_table
from arena.games.registry import GAMES
from arena.terminal.client.realtime import RealTimeApp
from harness import stored
from pilots import drive, screen, until

ARCADE = [name for name, game in GAMES.items() if game.tempo]


def moves(app, seat=0):
    return [move.text for move in app._table.chronicle.moves if move.mover == seat]


@pytest.mark.parametrize("ascii_only", [False, True])
@pytest.mark.parametrize("game", ARCADE)
def test_every_game_fits_the_smallest_screen_and_waits_for_a_key(game, ascii_only):
    async def script(pilot):
        assert app.board.parent.region.contains_region(app.board.region)
        assert "Press one to go on" in screen(app) and screen(app).isascii() == ascii_only
        assert "Score" in screen(app) or "Points" in screen(app)

    with open_table(game, ["human"] * GAMES[game].seats, out="games.db") as table:
        table.prepare = lambda: None
        drive(app := RealTimeApp(table, ascii_only), script)


def test_the_game_runs_by_itself_at_its_tempo_and_is_stored():
    async def script(pilot):
        await pilot.pause(0.4)
        assert not moves(app)
        await pilot.press("left")
        await until(pilot, lambda: moves(app))
        start = time.monotonic()
        await until(pilot, lambda: app.moment.ending)
        assert time.monotonic() - start > (len(moves(app)) - 3) / table.game.tempo
        assert "Game over" in screen(app)

    with open_table("arcade/breakout", out="games.db", seed=1) as table:
        drive(app := RealTimeApp(table), script)
    [game] = stored("games.db")
    assert game.moves[0] == "left" and set(game.moves[1:]) == {"noop"}


def test_two_share_the_keys_and_leaving_keeps_every_frame():
    async def script(pilot):
        await pilot.press("w", "down")
        await until(pilot, lambda: "down" in moves(app, 1) and len(moves(app)) > 3)
        await pilot.press("p")
        await until(pilot, lambda: not app.is_busy)
        played = len(moves(app))
        await pilot.pause(0.4)
        assert len(moves(app)) == played and "Hand over" not in screen(app)

    with open_table("arcade/pong", ["human", "human"], out="games.db") as table:
        drive(app := RealTimeApp(table), script)
    assert set(moves(app)) == {"up", "noop"} and set(moves(app, 1)) == {"down", "noop"}
    with open_table("arcade/pong", ["human", "human"], out="games.db") as again:
        assert again.chronicle.moves == table.chronicle.moves


def test_a_person_in_the_second_seat_plays_an_agent_and_resigns():
    async def script(pilot):
        await until(pilot, lambda: app.moment.is_own_turn)
        await pilot.press("up", "plus")
        await until(pilot, lambda: len(moves(app, 1)) > 2)
        await pilot.press("ctrl+r")
        await until(pilot, lambda: not app.is_busy)
        await pilot.press("ctrl+r")
        await until(pilot, lambda: app.moment.ending)

    with open_table("arcade/pong", ["random"], seat=1, out="games.db") as table:
        drive(app := RealTimeApp(table), script)
    assert moves(app, 1)[0] == "up" and stored("games.db")[0].reason == "forfeit: resignation"
