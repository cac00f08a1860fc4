"""States that look alike to a seat must give one move, and tell a bot's process the same."""

import collections
import itertools
import pickle
import random

import numpy as np
import pyspiel
import pytest

import arena
from arena.agents.agent import Views
from arena.agents.registry import find_entrant
from arena.games import process
from arena.games.batch import Batch
from arena.games.registry import find_game
from arena.games.rng import streams
from arena.leagues.plan import Planner, Request
from arena.leagues.referee import Referee
from arena.leagues.schedule import Schedule
from harness import BOTS, GAMES, decide, load_game, random_turns, stored

SEARCHES = ["pimc:sims=40"] + [
    f"ismcts:sims=40,form={form}" for form in ("single", "partial", "multiple", "private")
]
COMPILED = ["kuhn_poker", "leduc_poker", "liars_dice", "goofspiel:cards=4", "phantom_mnk", "hearts"]
REBUILT = [
    "liars_dice", "phantom_ttt", "dark_hex", "latent_ttt", "blackjack", "tiny_hanabi", "sheriff",
    "lewis_signaling", "first_sealed_auction", "trade_comm", "coordinated_mp", "tiny_bridge_2p",
    "goofspiel:num_cards=4", "goofspiel:num_cards=4,imp_info=true", "matrix_rps",
]  # fmt: skip
RESAMPLED = [
    "kuhn_poker",
    "leduc_poker",
    "universal_poker",
    "bargaining",
    "euchre",
    "oh_hell",
    "gin_rummy",
]
ADAPTED = [f"openspiel/{name}" for name in REBUILT + RESAMPLED]


def twins_by_chance(game):
    """Different lines of random play after which a seat has seen and done the same."""
    groups = collections.defaultdict(dict)
    for seed in range(1500):
        remembered = [()] * game.seats
        for turn in itertools.islice(random_turns(game, seed), 9):
            own = [
                a for a, mover in zip(turn.history, turn.movers, strict=True) if mover == turn.seat
            ]
            remembered[turn.seat] += (turn.text(turn.seat), *own[-1:])
            groups[turn.seat, remembered[turn.seat]][tuple(turn.history)] = turn
    found = [list(group.values())[:2] for group in groups.values() if len(group) > 1]
    return random.Random(0).sample(found, min(len(found), 12))


def twins_of_hearts(game):
    """Two other seats exchange a card that neither has yet played, if the play stays legal."""
    for seed in range(8):
        for turn in list(random_turns(game, seed))[seed::17]:
            hands = [
                turn.state.hands[(turn.seat + i) % 4] & ~turn.state.passed[turn.seat]
                for i in (1, 2)
            ]
            one, other = (hand.bit_length() - 1 for hand in hands)
            twin = arena.Position(game)
            try:
                for action in turn.history:
                    twin.play({one: other, other: one}.get(action, action))
            except arena.InputError:
                continue
            if twin.history != turn.history:
                yield turn, twin


def twins_by_resampling(game):
    for seed in range(3):
        for turn in list(random_turns(game, seed))[1::7][:4]:
            twin, sampler = turn.copy(), pyspiel.UniformProbabilitySampler(seed, 0, 1)
            twin.state.native = turn.state.native.resample_from_infostate(turn.seat, sampler)
            yield turn, twin


def twins(name):
    game, resampled = load_game(name), name.partition("/")[2] in RESAMPLED
    find = (
        twins_of_hearts
        if name == "hearts"
        else twins_by_resampling
        if resampled
        else twins_by_chance
    )
    pairs = list(find(game))
    assert pairs
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


@pytest.mark.parametrize("name", COMPILED + ADAPTED)
def test_alike_states_give_the_same_decision(name):
    source, (turns, alike) = find_game(name), twins(name)
    agents = ["random", *SEARCHES]
    if name in COMPILED:
        agents += [arena.train(name, "cfr", out="run", steps=200).agent, f"{BOTS}:Sampler"]
    for spec in agents:
        agent = find_entrant(spec, source, load_game(name)).agent
        assert decide(agent, turns, seed=3) == decide(agent, alike, seed=3), spec


@pytest.mark.parametrize("name", [*COMPILED, "openspiel/phantom_ttt", "openspiel/euchre"])
def test_a_bots_process_is_sent_the_same_for_alike_states_whatever_the_seed(name, monkeypatch):
    agent = find_entrant(f"{BOTS}:Sampler", find_game(name), load_game(name)).agent
    sent, send = [], process.Child.send
    monkeypatch.setattr(
        process.Child, "send", lambda c, m: (sent.append(pickle.dumps(m)), send(c, m))
    )
    turns, alike = twins(name)
    for position in alike:
        position.seed = 12345
    decide(agent, turns)
    first, sent[:] = sent[:], []
    decide(agent, alike)
    assert sent == first and len(sent) > len(turns)


def test_no_number_sent_to_a_bot_leads_back_to_the_deal(monkeypatch):

    sent, send = [], process.Child.send
    monkeypatch.setattr(process.Child, "send", lambda c, m: (sent.append(m), send(c, m)))
    plan = Planner("leduc_poker", [f"{BOTS}:Sampler", "random"], Request(games=10)).plan(None, [])
    fixtures = Schedule.gauntlet(plan.format.field, 10).fixtures(np.arange(5), np.arange(10))
    referee = Referee(load_game("leduc_poker"), plan.brief.entrants, plan.brief.conditions)
    assert set(referee.play(fixtures).reason) == {"finished"}
    referee.close()
    secrets = {*fixtures.seed.tolist(), *streams(fixtures.seed).tolist()}
    assert not any(str(secret) in repr(sent) for secret in secrets)


def test_the_true_state_is_withheld():
    with pytest.raises(PermissionError, match="hidden information"):
        Views(Batch(load_game("kuhn_poker"), 1), np.arange(1)).truth()


@pytest.mark.parametrize("agent", ["mcts", "alphabeta", "ismcts", "pimc"])
def test_no_search_foresees_chance(agent):
    """A seer would gamble just when it pays, for 1.5 a game."""
    arena.tournament(f"{GAMES}:Gamble", [agent], games=40, out="r.db", workers=1)
    assert np.mean([game.returns[0] for game in stored("r.db")]) == 1


@pytest.mark.parametrize(
    "game", ["openspiel/stones_and_gems", "gym/FrozenLake-v1", "gym/Blackjack-v1"]
)
@pytest.mark.parametrize("agent", ["mcts", "alphabeta", "ismcts", "pimc"])
def test_luck_inside_a_state_is_never_searched(game, agent):
    with pytest.raises(arena.InputError, match="cannot play"):
        arena.tournament(game, [agent])
