import random
import time

import pytest

import arena
from arena.agents.search.alphabeta import AlphaBeta
from harness import after, child, decide, every_position, interpreted, load_game, solver, toy


@pytest.mark.parametrize("name", ["tic_tac_toe", "kalah:houses=3,seeds=2"])
def test_deep_search_equals_minimax_everywhere(name):
    positions, solve = every_position(load_game(name)), solver()
    for position, decision in zip(positions, decide(AlphaBeta(depth=60), positions), strict=True):
        action, value, proven, _ = decision
        assert proven and value == solve(position)[position.seat]
        assert value == solve(child(position, action))[position.seat]


def minimax(position, seat, depth):
    if position.is_over or depth == 0:
        game = position.game
        return (game.returns if position.is_over else game.heuristic)(position.state, seat)
    values = [minimax(child(position, a), seat, depth - 1) for a in position.legal_actions]
    return max(values) if position.seat == seat else min(values)


def test_limited_search_equals_plain_minimax_on_the_heuristic():
    positions, rng = [], random.Random(0)
    for plies in range(10):
        positions.append(after(load_game("connect_four")))
        for _ in range(min(plies, 6)):
            positions[-1].play(rng.choice(positions[-1].legal_actions))
    for position, (_, value, *_) in zip(
        positions, decide(AlphaBeta(depth=4), positions), strict=True
    ):
        assert value == pytest.approx(minimax(position, position.seat, 4))


def test_pruning_and_the_table_spare_most_of_the_tree():
    [(*_, nodes)] = decide(AlphaBeta(depth=8), [after(load_game("connect_four"))])
    assert nodes < 7**8 / 100


@pytest.mark.parametrize(("sure", "action", "value"), [(1.0, 0, 1.0), (0.5, 1, 0.75)])
def test_chance_is_averaged(sure, action, value):
    [found] = decide(AlphaBeta(), [arena.Position(toy(f"Gamble,sure={sure}"))])
    assert found[:3] == (action, value, True)


def test_teammates_help_each_other():
    assert decide(AlphaBeta(), [after(toy("Harvest"))])[0][:3] == (2, 12, True)


def test_compiled_and_interpreted_searches_agree():
    game = load_game("connect_four")
    found = [decide(AlphaBeta(depth=4), [after(g, "4 4 3")]) for g in (game, interpreted(game))]
    assert found[0][0][:3] == found[1][0][:3]


def test_budgets_in_nodes_and_seconds():
    position = after(load_game("connect_four"))
    assert decide(AlphaBeta(nodes=1234), [position])[0][3] == 1234
    start = time.perf_counter()
    [(_, _, proven, nodes)] = decide(AlphaBeta(seconds=0.2), [position])
    assert time.perf_counter() - start >= 0.2 and nodes > 1234 and not proven


@pytest.mark.parametrize("name", ["connect_four", "othello", "hex:size=5", "breakthrough", "kalah"])
def test_each_heuristic_leads_to_wins(name):
    results = arena.tournament(name, ["alphabeta:depth=1", "random"], games=200, workers=1)
    assert results.match.elo - results.match.error > 100


def test_proofs_on_solved_connect_four_positions(reference_data):
    game, lines = (
        load_game("connect_four"),
        (reference_data / "connect_four/end_easy.txt").read_text(),
    )
    cases = [line.split() for line in lines.splitlines()]
    found = decide(AlphaBeta(depth=42), [after(game, " ".join(moves)) for moves, _ in cases])
    for (_, outcomes), (action, value, proven, _) in zip(cases, found, strict=True):
        best = max("-LDW".index(outcome) for outcome in outcomes)
        assert proven and value == best - 2 == "-LDW".index(outcomes[action]) - 2
