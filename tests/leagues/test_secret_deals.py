"""What a bot's process can learn of the deals, by remembering or by guessing the seed."""

import json
import sqlite3
from collections import defaultdict
from pathlib import Path

import pytest

import arena
from harness import run, stored

BOTS = """
import os, sys

class Witness:
    '''Writes down what its process was shown first in each seat of each game.'''
    def __init__(self):
        self.is_new = True

    def act(self, view):
        if self.is_new:
            with open("seen.log", "a") as log:
                print(os.getpid(), view.seat, hash(tuple(view.history)), *sys.argv[1:], file=log)
        self.is_new = False
        return view.legal_actions[0]

class Mindful:
    '''In Kuhn poker, takes the other card to be the one that it held in its last game.'''
    last = held = None

    def reset(self):
        self.last, self.guesses = self.held, getattr(self, "guesses", 0) + 1

    def act(self, view):
        self.held = view.history[0]
        return int(self.held > self.last if self.guesses % 2 == 0 else self.held == 2)

class Plain:
    def act(self, view):
        return view.rng.choice(view.legal_actions)
"""


@pytest.fixture(autouse=True)
def bots(in_scratch_folder):
    Path("bots.py").write_text(BOTS)


def setting(path, name):
    with sqlite3.connect(path) as db:
        [(value,)] = db.execute("SELECT value FROM settings WHERE name = ?", (name,))
    db.close()
    return json.loads(value)


def test_remembering_the_last_deal_cannot_beat_an_equilibrium():
    arena.train("kuhn_poker", "cfr", out="cfr")
    results = arena.tournament("kuhn_poker", ["bots.py:Mindful", "cfr"], games=4000, seed=77)
    assert results.match.lead < 0 and not any(row.forfeits for row in results.standings)


@pytest.mark.parametrize(
    ("game", "others"), [("hearts", 1), ("hearts", 4), ("liars_dice", 2), ("openspiel/pig", 2)]
)
def test_no_process_meets_a_deal_twice_or_holds_two_seats(game, others):
    entrants = ["bots.py:Witness,name=bot", *["random"] * others]
    done = run(
        "tournament",
        game,
        *entrants,
        "--games",
        4,
        "--seed",
        424242,
        "--workers",
        1,
        "--out",
        "r.db",
    )
    log = Path("seen.log").read_text()
    assert done.returncode == 0 and "424242" not in log
    lines, deals = iter(log.splitlines()), defaultdict(list)
    games = [one for one in stored("r.db") if "bot" in one.players]
    for one in games:
        for _ in range(one.players.count("bot")):
            deals[next(lines).split()[0]].append(one.seed)
    assert not list(lines) and len(deals) == len(games[0].players)
    assert all(len(seeds) == len(set(seeds)) for seeds in deals.values())
    assert len({one.seed for one in games}) <= len(games) / 2  # Deals are still duplicated.


def test_the_default_seed_is_drawn_stored_and_kept_out_of_sight():
    entrants = ["bots.py:Plain", "random", "random"]
    for out in ("a.db", "b.db"):
        arena.tournament("leduc_poker", entrants, games=4, out=out)
    seed, first = setting("a.db", "seed"), stored("a.db")
    assert not {game.seed for game in first} & {game.seed for game in stored("b.db")}
    arena.tournament("leduc_poker", entrants, games=8, out="a.db")
    arena.tournament("leduc_poker", entrants, games=8, seed=seed, out="c.db")
    assert stored("a.db")[: len(first)] == first and stored("a.db") == stored("c.db")
    assert arena.resume("a.db").games == 24
    arena.export("a.db", out="a.jsonl")
    refusal = run("tournament", "leduc_poker", *entrants, "--seed", 3, "--out", "a.db").stderr
    shown = arena.report("a.db").read_text() + Path("a.jsonl").read_text() + refusal
    assert str(seed) not in shown and "secret seed" in refusal


@pytest.mark.parametrize(
    ("game", "bot"), [("leduc_poker", "ismcts"), ("hex:size=3", "bots.py:Plain")]
)
def test_without_a_bot_or_without_secrets_the_seed_is_zero(game, bot):
    arena.tournament(game, [bot, "random"], games=2, out="r.db")
    assert setting("r.db", "seed") == 0 and "seed 0" in arena.report("r.db").read_text()


@pytest.mark.parametrize("format", ["round-robin", "adaptive"])
def test_a_bot_that_joins_later_gets_deals_that_do_not_follow_from_the_seed(format):
    seeds = []
    for out in ("a.db", "b.db"):
        options = {"format": format, "games": 40, "out": out}
        arena.tournament("kuhn_poker", ["random"] * 2, **options)
        earlier = stored(out)
        results = arena.tournament("kuhn_poker", ["random", "random", "bots.py:Plain"], **options)
        assert results.games == arena.resume(out).games == 120 and stored(out)[:40] == earlier
        seeds.append({game.seed for game in stored(out) if "bots.py:Plain" in game.players})
    assert seeds[0] and not seeds[0] & seeds[1]


def test_solo_games_at_the_table_take_the_secret_deals_of_their_file():
    arena.tournament("openspiel/blackjack", ["bots.py:Plain"], games=2, out="r.db")
    assert run("play", "openspiel/blackjack", "random", "--out", "r.db").returncode == 0
    assert stored("r.db")[2].seed == stored("r.db")[0].seed


def test_a_bot_may_not_join_known_solo_deals_unasked():
    options = {"game": "openspiel/blackjack", "games": 2, "out": "r.db"}
    arena.tournament(agents=["random"], **options)
    with pytest.raises(arena.InputError, match="could guess"):
        arena.tournament(agents=["random", "bots.py:Plain"], **options)
    assert arena.tournament(agents=["random", "bots.py:Plain"], seed=0, **options).games == 4
