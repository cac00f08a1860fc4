import collections
import dataclasses
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import arena
from harness import BOTS, GAMES, after, load_game, stored

THREE = ["random", "mcts:sims=20", "alphabeta:depth=2"]


def play(agents=THREE, game="connect_four", out="r.db", **options):
    return arena.tournament(game, agents, out=out, **{"games": 6, "workers": 1} | options)


def without_ids(path):
    return sorted(repr(dataclasses.replace(game, id=0)) for game in stored(path))


def test_stronger_entrants_rank_higher_and_the_table_adds_up():
    results = play(["mcts:sims=30", "random", "mcts:sims=1000"], games=60, workers=None)
    assert [row.name for row in results.standings] == ["mcts:sims=1000", "mcts:sims=30", "random"]
    assert results.standings[0].low > results.standings[1].high
    games = stored("r.db")
    for row, points in zip(results.standings, results.cross_table.points, strict=True):
        returns = [g.returns[g.players.index(row.name)] for g in games if row.name in g.players]
        assert (row.games, row.mean_return) == (120, pytest.approx(np.mean(returns)))
        assert row.points == sum(points) == sum(returns) / 2 + 60
    for game in games:
        position = after(load_game("connect_four"), " ".join(game.moves))
        assert position.is_over and position.returns == game.returns


def test_every_pairing_plays_each_opening_from_both_seats():
    assert play(games=5).games == 18
    rounds = collections.defaultdict(list)
    for game in stored("r.db"):
        rounds[game.round].append(game)
    for games in rounds.values():
        assert len({tuple(game.players) for game in games}) == 6
        assert len({(game.seed, game.opening, *game.moves[:4]) for game in games}) == 1
    assert len({tuple(games[0].moves[:4]) for games in rounds.values()}) == 3


def test_a_gauntlet_pairs_the_first_with_each_other():
    assert play(format="gauntlet").games == 12
    assert all("random" in game.players for game in stored("r.db"))


def test_games_depend_on_the_seed_and_not_on_workers_or_order():
    play(games=200, out="a.db")
    play(games=200, out="b.db", workers=3)
    play(THREE[::-1], games=200, out="c.db")
    play(games=200, out="d.db", seed=1)
    assert stored("a.db") == stored("b.db")
    assert without_ids("a.db") == without_ids("c.db")
    assert [game.moves for game in stored("a.db")] != [game.moves for game in stored("d.db")]


def test_more_games_and_entrants_extend_a_run():
    whole = play(games=10, out="whole.db", seed=5)
    play(THREE[:2], games=4, seed=5)
    before = stored("r.db")
    extended = play(games=10)
    assert stored("r.db")[:4] == before and without_ids("r.db") == without_ids("whole.db")
    assert extended.standings[0].elo == pytest.approx(whole.standings[0].elo)
    assert play(games=2).games == arena.resume("r.db").games == 30


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "seed 0, not 2"),
        ({"game": "connect_four:rows=5"}, "game connect_four, not connect_four:rows=5"),
        ({"openings": "none"}, "openings 4, not 0"),
        ({"format": "gauntlet"}, "format round-robin, not gauntlet"),
        ({"timeout": 1}, "timeout 10.0, not 1.0"),
        ({"agents": ["mcts:name=random", "mcts:sims=20"]}, "entrant random is random in the"),
        ({"anchors": {"rando": 0}}, "unknown anchor 'rando'"),
    ],
)
def test_a_contradiction_is_refused_by_name(change, message):
    play()
    before = Path("r.db").read_bytes()
    with pytest.raises(arena.InputError, match=message):
        play(**change)
    assert Path("r.db").read_bytes() == before


def test_edited_files_are_refused_and_their_games_still_read():
    game, bot = Path(shutil.copy(GAMES, ".")), Path(shutil.copy(BOTS, "."))
    specs = {"game": f"{game}:Race", "agents": [f"{bot}:First", "random"]}
    play(**specs)
    bot.write_text(bot.read_text() + "# changed\n")
    with pytest.raises(arena.InputError, match="First has been edited"):
        play(**specs)
    game.write_text(game.read_text() + "# changed\n")
    with pytest.raises(arena.InputError, match=r"file of the game Race, .* has been edited"):
        play(**specs)
    game.unlink()
    assert len(stored("r.db")) == arena.ratings("r.db").games == 6


def test_a_newer_format_is_refused_untouched():
    play()
    database = sqlite3.connect("r.db")
    database.execute("PRAGMA user_version = 99")
    database.close()
    before = Path("r.db").read_bytes()
    with pytest.raises(arena.InputError, match="newer version"):
        play()
    assert Path("r.db").read_bytes() == before


def test_deterministic_entrants_without_openings_are_told_of_repeats():
    bots = [f"{BOTS}:First", f"{BOTS}:First,index=-1"]
    one, many = (play(bots, openings="none", games=n, out=f"{n}.db") for n in (2, 100))
    assert many.standings[0].high == pytest.approx(one.standings[0].high)
    assert "49 of 50 rounds repeat" in many.notices[0]


def test_files_are_rated_together():
    play(THREE[:2], out="a.db")
    play(["mcts:sims=5", "mcts:sims=6"], out="b.db")
    Path("copy.db").write_bytes(Path("a.db").read_bytes())
    results = arena.ratings("a.db", "b.db", "copy.db", anchors={"random": 1000})
    assert results.games == 12
    assert "counted once" in results.notices[0] and "never met" in results.notices[1]
    assert {row.name: row.elo for row in results.standings}["random"] == 1000


def test_the_forfeits_of_a_copied_file_count_once():
    play(agents := [f"{BOTS}:Faulty,fault=illegal,name=bad", "random"], out="a.db")
    Path("copy.db").write_bytes(Path("a.db").read_bytes())
    play(agents, out="a.db", games=10)
    for files in (("a.db", "copy.db"), ("copy.db", "a.db")):
        assert "bad forfeited 10 games" in arena.ratings(*files).notices[-1]


@pytest.mark.parametrize(
    ("game", "entrants", "games"),
    [("Race,seats=3", 2, 6), ("Race,seats=3", 4, 24), ("Race,seats=4,paired=true", 2, 6)],
)
def test_entrants_fill_every_seat_equally_in_each_round(game, entrants, games):
    assert play(["random"] * entrants, f"{GAMES}:{game}").games == games
    records = stored("r.db")
    seated = collections.Counter(
        (g.round, *place) for g in records for place in enumerate(g.players)
    )
    assert len(set(seated.values())) == 1 and len({key[2] for key in seated}) == entrants
    if "paired" in game:
        assert all(g.players[:2] == g.players[2:] for g in records)


def test_in_a_cooperative_game_the_higher_return_on_each_seed_wins():
    best, worst = play(["random", "alphabeta"], f"{GAMES}:Harvest", games=30).standings
    assert (best.name, best.mean_return, best.games) == ("alphabeta", 24, 30)
    assert best.points > 28 and best.points + worst.points == 30
    assert all(game.opening == 0 for game in stored("r.db"))


def test_a_solo_game_takes_one_entrant():
    [row] = play(["mcts:sims=400"], f"{GAMES}:Gamble,sure=2", games=7).standings
    assert (row.games, row.mean_return) == (7, 2)


def test_the_ply_limit_is_a_recorded_reason():
    results = play(["random"] * 2, f"{GAMES}:Endless")
    assert {game.reason for game in stored("r.db")} == {"ply limit"}
    assert "6 games reached the ply limit" in results.notices[0]


def test_a_game_that_cannot_be_copied_is_refereed_but_not_searched():
    assert play(["random", f"{BOTS}:First"], f"{GAMES}:Uncopyable").games == 6
    with pytest.raises(arena.InputError, match="cannot be copied; try random"):
        play(THREE, f"{GAMES}:Uncopyable", "other.db")


@pytest.mark.parametrize("game", ["openspiel/connect_four", "openspiel/pig:winscore=10"])
def test_searches_play_adapted_games_well(game):
    results = play(["random", "mcts:sims=100", "alphabeta:depth=3"], game, games=40, workers=2)
    assert results.standings[-1].name == "random"


def test_unlike_roles_are_compared_role_by_role():
    bots = [f"{BOTS}:First,index=2,name=keen", f"{BOTS}:First,name=idle"]
    best, worst = play(bots, f"{GAMES}:Hunt").standings
    assert (best.name, best.points, best.mean_return, worst.points) == ("keen", 6, 2, 0)


def test_every_entrant_gets_each_hand_of_a_deal():
    play(["random"] * 4, "hearts", games=8)
    deals = collections.defaultdict(list)
    for game in stored("r.db"):
        deals[tuple(game.moves[:53])].append(game.players)
    assert len(deals) == 2
    assert all(len(set(seat)) == 4 for games in deals.values() for seat in zip(*games, strict=True))


def test_at_a_table_of_four_a_forfeit_hurts_the_guilty_alone():
    results = play([f"{BOTS}:Faulty,fault=crash", "random", "random", "random"], "hearts", games=4)
    *others, guilty = results.standings
    assert (guilty.forfeits, guilty.mean_return, guilty.points) == (4, 0, 0)
    earned = sum(sum(game.returns) for game in stored("r.db")) / 4
    assert sum(row.mean_return for row in others) == pytest.approx(earned) and earned < 3 * 26
