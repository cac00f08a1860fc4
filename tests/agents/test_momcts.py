import json

import moocore
import numpy as np
import pytest

import arena
from arena.games.conformance import survey
from harness import after, load_game, run, stored
from objectives import exhaustive_front

FRONT = [
    [1, -1],
    [2, -3],
    [3, -5],
    [5, -7],
    [8, -8],
    [16, -9],
    [24, -13],
    [50, -14],
    [74, -17],
    [124, -19],
]


def vector(position):
    return [position.game.objective(position.state, 0, i) for i in range(position.game.objectives)]


@pytest.mark.parametrize(
    "name", ["deep_sea_treasure", "deep_sea_treasure:slip=0.2", "waypoint_race"]
)
def test_the_games_keep_the_contract(name):
    assert survey(load_game(name)).games > 10


@pytest.mark.parametrize("seed", range(20))
def test_it_finds_all_of_deep_sea_treasures_front_and_the_lines_lead_there(seed):
    [found] = arena.analyse("deep_sea_treasure", "momcts:sims=300000", seed=seed)
    assert found.front == FRONT and moocore.hypervolume(FRONT, [0, -100], maximise=True) == 10_455
    assert [vector(after(load_game("deep_sea_treasure"), line)) for line in found.lines] == FRONT


@pytest.mark.parametrize(("ours", "theirs"), [("original", "concave-v0"), ("convex", "v0")])
def test_the_maps_are_mo_gymnasiums_and_it_searches_those_too(ours, theirs):
    game = load_game(f"deep_sea_treasure:map={ours}")
    [found] = arena.analyse(f"gym/deep-sea-treasure-{theirs}", "momcts:sims=5000")
    assert np.allclose(found.front, exhaustive_front(game)) and len(found.front) == 10
    for line, point in zip(found.lines, found.front, strict=True):
        moves = " ".join(game.action_name(int(action)) for action in line.split())
        assert vector(after(game, moves)) == pytest.approx(point)


def test_it_finds_the_front_in_six_objectives():
    game = "gym/fruit-tree-v0:depth=5"
    [found] = arena.analyse(game, "momcts:sims=200")
    assert len(found.front) == 32 and len(found.front[0]) == 6  # Every leaf is on it.


def test_weighted_sums_find_only_the_two_ends():
    agents = [f"momcts:weights=1 {cost}" for cost in (0, 0.1, 1, 3, 6, 6.8, 7, 20)]
    arena.tournament("deep_sea_treasure", agents, games=1, out="r.db", workers=1)
    reached = {game.players[0]: game.objectives for game in stored("r.db")}
    assert [reached[agent] for agent in agents] == [[124, -19]] * 6 + [[1, -1]] * 2


def test_it_reaches_the_exhaustive_fronts_hypervolume_in_three_objectives():
    game, truth = load_game("waypoint_race"), exhaustive_front(load_game("waypoint_race"))
    [found] = arena.analyse("waypoint_race", "momcts:sims=300000")
    ours, best = (
        moocore.hypervolume(f, game.reference, maximise=True) for f in (found.front, truth)
    )
    assert (
        0.99 * best <= ours <= best and len(truth) > 20 and (np.array(truth) > game.reference).all()
    )
    assert [vector(after(game, line)) for line in found.lines] == found.front


def test_without_pruning_hypervolume_alone_finds_most_of_the_front():
    [found] = arena.analyse("deep_sea_treasure", "momcts:sims=100000,prune=false")
    assert (
        found.simulations == 100_000
        and moocore.hypervolume(found.front, [0, -100], maximise=True) > 9500
    )


def test_on_a_slippery_map_the_points_are_what_the_lines_bring_on_average():
    game, rng = load_game("deep_sea_treasure:slip=0.1"), np.random.default_rng(0)
    [found] = arena.analyse("deep_sea_treasure:slip=0.1", "momcts:sims=20000")
    results = []
    for _ in range(600):
        position, moves = arena.Position(game), iter(found.lines[-1].split())
        while not position.is_over:
            if chances := position.chances:
                position.replay(rng.choice(list(chances), p=list(chances.values())))
            else:
                position.replay(position.parse(next(moves, None) or f"#{rng.integers(4)}"))
        results.append(vector(position))
    assert (
        found.front[-1] == pytest.approx(np.mean(results, axis=0), rel=0.2)
        and found.front[-1][0] > 40
    )


def test_tournaments_rank_by_hypervolume():
    agents = ["momcts:target=50 -14", "random", "momcts"]
    results = arena.tournament("deep_sea_treasure", agents, games=60, out="r.db")
    best, aimed = (
        results.standings[0],
        next(row for row in results.standings if "target" in row.name),
    )
    assert results.order == "hypervolume" and (best.name, best.hypervolume, best.front) == (
        "momcts",
        10_455,
        FRONT,
    )
    assert (aimed.hypervolume, aimed.front) == (50 * 86, [[50, -14]])
    assert arena.ratings("r.db").standings == results.standings
    assert (
        "10,455" in run("ratings", "r.db").stdout and "10,455" in arena.report("r.db").read_text()
    )


def test_the_command_prints_and_plots_the_front():
    line = "analyse", "deep_sea_treasure", "momcts:sims=5000", "--moves", "right"
    found = json.loads(run(*line, "--json").stdout)
    assert found["front"][-1] == [124, -19] and found["lines"][0] == "down down"
    assert "treasure |" in (shown := run(*line).stdout) and "down*2" in shown


FORGETFUL = """
from types import SimpleNamespace

import arena

class Toll(arena.Game):
    '''Paying at the first step doubles the prize at the third, and no observation shows it.'''
    seats, actions, objectives, observation_shape, return_range = 1, 2, 2, (1,), (-1, 20)

    def start(self):
        return SimpleNamespace(steps=0, paid=0)

    def player(self, state):
        return arena.OVER if state.steps == 3 else 0

    def allows(self, state, action):
        return True

    def apply(self, state, action):
        state.paid, state.steps = state.paid if state.steps else action, state.steps + 1

    def objective(self, state, seat, index):
        return -state.paid if index else 10 * (1 + state.paid) * (state.steps == 3)

    def returns(self, state, seat):
        return self.objective(state, seat, 0) + self.objective(state, seat, 1)

    def observe(self, state, seat, out):
        out[0] = state.steps
"""


def test_no_point_is_pruned_away_when_observations_omit_part_of_the_state(tmp_path):
    (tmp_path / "toll.py").write_text(FORGETFUL)
    for seed in range(4):
        [found] = arena.analyse("toll.py:Toll", "momcts", seed=seed)
        assert found.front == [[10, 0], [20, -1]]
