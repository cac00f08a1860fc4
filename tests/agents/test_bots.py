import json
from pathlib import Path

import pytest

import arena
from harness import BOTS, GAMES, after, load_game, stored

FAULTS = {
    "crash": "crash: ZeroDivisionError: division by zero (toy_bots.py, line",
    "hang": "timeout: no answer within 2 s",
    "exit": "exit: the process ended (exit status 3)",
    "segfault": "exit: the process ended (SIGSEGV)",
    "illegal": "illegal move 99",
    "negative": "illegal move -1",
    "huge": "illegal move 1000000000000000000000000000000",
    "junk": "illegal move 'a1'",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_a_forfeit_in_either_seat(fault):
    bot = f"{BOTS}:Faulty,fault={fault},name=bad"
    results = arena.tournament("tic_tac_toe", [bot, "random"], games=2, timeout=2, out="r.db")
    games = stored("r.db")
    assert sorted(game.forfeit for game in games) == [0, 1]
    for game in games:
        assert game.players[game.forfeit] == "bad"
        assert game.reason.startswith(f"forfeit: {FAULTS[fault]}")
        assert game.returns[game.forfeit] == -1 and sum(game.returns) == 0
    assert [(row.points, row.forfeits) for row in results.standings] == [(2, 0), (0, 2)]
    assert f"bad forfeited 2 games by {FAULTS[fault]}" in results.notices[0]


def test_a_bot_plays_again_after_its_process_ends():
    bot = f"{BOTS}:Faulty,fault=exit,rate=0.1"
    arena.tournament("tic_tac_toe", [bot, "random"], games=20, out="r.db", workers=1)
    forfeited = [game.forfeit is not None for game in stored("r.db")]
    assert not all(forfeited[forfeited.index(True) :])


def test_starting_up_is_not_timed():
    bots = [f"{BOTS}:SlowToStart", "random"]
    results = arena.tournament("tic_tac_toe", bots, games=2, timeout=0.8)
    assert not any(row.forfeits for row in results.standings)


def test_even_the_shared_generators_repeat_with_any_number_of_workers():
    for workers in (1, 2):
        bots = [f"{BOTS}:SharedDice"] * 2
        arena.tournament("tic_tac_toe", bots, games=20, workers=workers, out=f"{workers}.db")
    assert stored("1.db") == stored("2.db")
    assert len({tuple(game.moves) for game in stored("1.db")}) > 15


def diary(game, bot="Diarist", **options):
    arena.tournament(game, [f"{BOTS}:{bot}", "random"], games=6, workers=1, out="r.db", **options)
    return [json.loads(line) for line in Path("diary.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("bot", ["Diarist", "Resettable"])
def test_the_view_is_the_position_and_each_game_starts_afresh(bot):
    entries = diary("tic_tac_toe", bot, timeout=50)
    for seen in entries:
        position = after(load_game("tic_tac_toe"))
        for action in seen["history"]:
            position.play(action)
        assert (seen["seat"], seen["legal"]) == (position.seat, position.legal_actions)
        assert seen["text"] == position.text(position.seat)
        assert seen["observation"] == position.observation(position.seat).tolist()
        assert seen["sampled"] == [*seen["history"], seen["legal"][0]]
        assert seen["moves"] == len(seen["history"]) // 2 - 1
        assert 0 < seen["time_left"] <= 50
    if bot == "Resettable":
        assert Path("built.txt").read_text() == "xx"  # Once to check it, and once to play.


def test_a_simultaneous_move_is_not_shown():
    entries = diary(f"{GAMES}:Pennies")
    assert {seen["seat"] for seen in entries} == {0, 1}
    assert all((seen["history"], seen["text"]) == ([], "") for seen in entries)


def test_an_opponents_card_is_not_shown():
    for seen in diary("openspiel/kuhn_poker"):
        assert sum(character.isdigit() for character in seen["text"]) == 1
        assert len(seen["history"]) == seen["moves"]


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("def f(:", "Bot", "SyntaxError"),
        ("import no_such_module", "Bot", "No module named 'no_such_module' .bot.py, line 1"),
        ("import os; os._exit(4)", "Bot", "bot.py: .*exit status 4"),
        ("class Bott: pass", "Bot", "did you mean 'Bott'"),
        ("class Bot: pass", "Bot", "must have a method act"),
        ("class Bot:\n def __init__(self, depth=1): pass", "Bot,depth=x", "valid integer"),
        ("class Bot:\n def __init__(self, depth): pass", "Bot", "needs the option depth"),
    ],
)
def test_a_bot_that_does_not_load_is_bad_input(source, spec, message):
    Path("bot.py").write_text(source)
    with pytest.raises(arena.InputError, match=message):
        arena.tournament("tic_tac_toe", [f"bot.py:{spec}", "random"])
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("answer", "move"),
    [("np.array(4)", "b2"), ("np.array([4], np.uint8)", "b2"), ("np.array([4, 5])", None)],
)
def test_an_array_of_one_integer_is_an_action(answer, move):
    Path("b.py").write_text(f"import numpy as np\nclass B:\n def act(self, view): return {answer}")
    if move is None:
        with pytest.raises(arena.InputError, match="not an action number"):
            arena.analyse("tic_tac_toe", "b.py:B")
    else:
        assert arena.analyse("tic_tac_toe", "b.py:B")[0].move == move
