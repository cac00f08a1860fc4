import time

import numpy as np
import pytest

import arena
from arena.agents.agent import Views
from arena.agents.search.mcts import Mcts
from arena.games.batch import Batch
from harness import after, child, decide, every_position, interpreted, load_game, solver, toy


@pytest.mark.parametrize("sims", [30, 200_000])
@pytest.mark.parametrize("name", ["tic_tac_toe", "kalah:houses=3,seeds=2"])
def test_every_proof_equals_minimax(name, sims):
    positions, solve, proofs = every_position(load_game(name)), solver(), 0
    for position, decision in zip(positions, decide(Mcts(sims=sims), positions), strict=True):
        action, value, proven, _ = decision
        if proven:
            proofs += 1
            assert value == solve(position)[position.seat]
            assert value == solve(child(position, action))[position.seat]
    assert proofs > len(positions) * (0.99 if sims > 30 else 0.3)


def test_without_the_solver_it_proves_nothing_and_still_finds_the_win():
    position = after(load_game("tic_tac_toe"), "a1 a2 b1 b2")
    [(action, value, proven, sims)] = decide(Mcts(sims=500, solver=False), [position])
    assert (position.move_text(action), value, proven, sims) == ("c1", 1, False, 500)


def test_three_seats_each_play_for_themselves():
    positions = [p for p in every_position(toy("Race,seats=3,goal=7")) if p.state.total >= 5]
    for position, (action, value, proven, _) in zip(
        positions, decide(Mcts(), positions), strict=True
    ):
        assert proven and value == 1 and child(position, action).is_over


@pytest.mark.parametrize("name", ["Gamble", "CompiledGamble"])
@pytest.mark.parametrize(("sure", "action", "value"), [(1.0, 0, 1.0), (0.5, 1, 0.75)])
def test_chance_is_weighed_and_not_foreseen(name, sure, action, value):
    position = arena.Position(toy(f"{name},sure={sure}"))
    [found] = decide(Mcts(sims=5000), [position])
    assert found[:3] == (action, pytest.approx(value, abs=0.07), False)


def test_compiled_and_interpreted_searches_are_the_same_search():
    game = load_game("connect_four")
    found = [decide(Mcts(sims=500), [after(g, "4 4 3")]) for g in (game, interpreted(game))]
    assert found[0] == found[1]


def self_play(agent, game, plies):
    batch, slots, player = Batch(game, 1), np.arange(1), agent.player(game)
    batch.reset(slots, slots)
    player.reset(slots, slots)
    while len(batch.waiting()) and batch.log.plies[0] < plies:
        assert batch.step(slots, player.act(Views(batch, slots)).actions).all()
        yield player


@pytest.mark.parametrize("reuse", [True, False])
def test_the_tree_is_kept_between_moves(reuse):
    players = self_play(Mcts(sims=1000, reuse=reuse), load_game("connect_four"), 3)
    visits = [player.tree.visits[player.roots.node[0]] for player in players]
    assert visits[0] == 1000 and all((count > 1100) == reuse for count in visits[1:])


def test_a_full_tree_stops_growing_and_the_search_goes_on():
    agent, game = Mcts(sims=100_000, memory=1), load_game("connect_four")
    for player in self_play(agent, game, 42):
        assert sum(array.nbytes for array in player.tree) <= 1 << 20
        assert player.roots.proven[0] or player.roots.simulations[0] == 100_000
    [(action, *_)] = decide(agent, [after(game)])
    assert action == 3


def test_a_time_budget_is_used_and_a_simulation_budget_caps_it():
    position = after(load_game("connect_four"))
    decide(Mcts(sims=1), [position])
    start = time.perf_counter()
    [(*_, sims)] = decide(Mcts(seconds=0.2), [position])
    assert time.perf_counter() - start >= 0.2 and sims > 1000
    assert decide(Mcts(seconds=600, sims=77), [position])[0][3] == 77


def test_search_ends_on_a_game_that_does_not():
    [(_, value, proven, sims)] = decide(Mcts(sims=200), [after(toy("Endless"))])
    assert (value, proven, sims) == (0, False, 200)


def test_few_mistakes_on_solved_connect_four_endings(reference_data):
    game, lines = (
        load_game("connect_four"),
        (reference_data / "connect_four/end_easy.txt").read_text(),
    )
    cases = [line.split() for line in lines.splitlines()]
    found = decide(Mcts(sims=2000), [after(game, " ".join(moves)) for moves, _ in cases])
    mistakes = 0
    for (_, outcomes), (action, value, proven, _) in zip(cases, found, strict=True):
        best = max("-LDW".index(outcome) for outcome in outcomes)
        mistakes += "-LDW".index(outcomes[action]) < best
        assert not proven or value == best - 2
    assert mistakes <= 3
