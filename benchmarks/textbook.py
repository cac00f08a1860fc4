"""The experiments of Sutton and Barto's "Reinforcement Learning" (2018), with our learners."""

import functools
from dataclasses import dataclass

import numpy as np

import arena
from arena.agents.agent import Views
from arena.agents.registry import LEARNERS
from arena.games.batch import Batch
from arena.games.puzzles.gridworld import MAPS, Gridworld, rows

CONSTANT = {"steady": 1e15, "memory": 1}
SLOT = np.arange(1)
load_game = functools.cache(arena.load_game)


@dataclass
class Stroll:
    stage: int = 0
    total: float = 0.0


@arena.compiled
class Temptation(arena.Game):
    """Example 6.7. Action 0 ends the game; action 1 leads to ten bets that each lose 0.1."""

    seats, actions, chance, observation_shape, return_range = 1, 10, True, (2,), (-2.0, 2.0)

    def start(self):
        return Stroll()

    def player(self, state):
        return 0 if state.stage < 2 else arena.CHANCE if state.stage == 2 else arena.OVER

    def allows(self, state, action):
        return state.stage == 1 or action < 2

    def apply(self, state, action):
        state.total += (2 * action - 1.1) * (state.stage == 2)
        state.stage = 3 if state.stage == action == 0 else state.stage + 1

    def returns(self, state, seat):
        return state.total

    def observe(self, state, seat, out):
        out[min(state.stage, 1)] = 1


def learner(game, kind, seed=0, **options):
    return LEARNERS[kind](**options).resolved(game, "cpu").learner(game, seed, "cpu")


def lengths(pupil, episodes):
    """The moves of each further episode."""
    moves = [pupil.progress()["moves"]]
    for _ in range(episodes):
        pupil.train(1)
        moves.append(pupil.progress()["moves"])
    return np.diff(moves)


def greedy_walk(pupil, most, game=None):
    """The moves and the return of the frozen agent, which is stopped after `most` moves."""
    game = game or pupil.game
    batch, player = Batch(game, 1), pupil.freeze().player(game)
    batch.reset(SLOT, SLOT)
    player.reset(SLOT, SLOT)
    while len(batch.waiting()) and batch.log.plies[0] < most:
        batch.step(SLOT, player.act(Views(batch, SLOT)).actions)
    return int(batch.log.plies[0]), float(batch.log.returns[0, 0])


def random_walk(kind, episodes=100_000, **options):
    """Example 6.2: the five states' values under random play."""
    game = load_game("gridworld:map=random_walk")
    pupil = learner(game, kind, epsilon=1, discount=1, memory=1, steady=10, **options)
    pupil.train(episodes)
    batch, slots = Batch(game, 5), np.arange(5)
    for slot, moves in enumerate([[2, 2], [2], [], [3], [3, 3]]):
        position = arena.Position(game)
        for move in moves:
            position.play(move)
        batch.load(slot, position)
    return pupil.freeze().player(game).act(Views(batch, slots)).values


def cliff(kind, runs, **options):
    """Example 6.6: the mean return of episodes 401 to 500, and the median greedy return then."""
    game, found = load_game("gridworld"), []
    for seed in range(runs):
        pupil = learner(game, kind, seed, rate=0.5, epsilon=0.1, discount=1, **CONSTANT, **options)
        pupil.train(500)
        found.append([pupil.progress()["training_return"], greedy_walk(pupil, 100)[1]])
    return np.mean(found, axis=0)[0], np.median(found, axis=0)[1]


def temptation(double, runs):
    """Figure 6.5: the share of episodes 1 to 100, and of 201 to 300, that take the bets."""
    game, found = Temptation(), []
    for seed in range(runs):
        pupil = learner(game, "q_learning", seed, rate=0.1, discount=1, double=double, **CONSTANT)
        moves = []
        for _ in range(3):
            pupil.train(100)
            moves.append(pupil.progress()["moves"])
        found.append([moves[0] / 100 - 1, (moves[2] - moves[1]) / 100 - 1])
    return np.mean(found, axis=0)


def dyna(planning, runs):
    """Figure 8.2: the first episode that takes at most 25 moves, on average over the runs."""
    game, options = load_game("gridworld:map=dyna_maze,limit=100000"), {"planning": planning}
    pupils = (
        learner(game, "dyna_q", seed, rate=0.1, discount=0.95, **options, **CONSTANT)
        for seed in range(runs)
    )
    return 1 + int((np.mean([lengths(pupil, 60) for pupil in pupils], axis=0) <= 25).argmax())


@functools.cache
def maze(scale):
    """The Dyna maze with each cell cut into `scale` by `scale`, and its shortest path."""
    cells = np.array([list(row) for row in rows(MAPS["dyna_maze"].drawing)])
    cells = cells.repeat(scale, 0).repeat(scale, 1)
    cells.flat[np.flatnonzero(cells == "S")[1:]] = "."
    game = Gridworld(map="\n".join(map("".join, cells)), step=0, goal=1, limit=100_000)
    solver = learner(game, "value_iteration", discount=0.95)
    solver.train(10_000)
    return game, 1 + round(np.log(solver.report()["value"]) / np.log(0.95))


def updates(kind, scale, runs):
    """Example 8.4: the median updates until the greedy path is within a fifth of the shortest."""
    (game, shortest), found = maze(scale), []
    options = {"planning": 5, "rate": 1.0, "discount": 0.95, "steady": 1e15, "memory": 8}
    for seed in range(runs):
        pupil = learner(game, kind, seed, **options)
        while pupil.steps < 1000 and not greedy_walk(pupil, int(1.2 * shortest))[1]:
            pupil.train(1)
        found.append(pupil.progress()["updates"])
    return np.median(found)


if __name__ == "__main__":
    walkers = [("td", {}), ("td", {"nstep": 3}), ("td", {"trace": 0.8}), ("monte_carlo", {})]
    for kind, options in walkers:
        print("Random walk:", kind, options, random_walk(kind, **options).round(3))
    for kind, options in ("q_learning", {}), ("sarsa", {}), ("sarsa", {"expected": True}):
        print("Cliff, in training and greedy:", kind, options, *cliff(kind, 200, **options))
    for double in (False, True):
        print(f"Bets taken, early and late: double={double}", temptation(double, 2000).round(3))
    print("Episodes by planning:", {planning: dyna(planning, 30) for planning in (0, 5, 50)})
    for scale in (1, 2, 4):
        found = {kind: updates(kind, scale, 21) for kind in ("dyna_q", "prioritized_sweeping")}
        print(f"Updates in the maze at scale {scale}:", found)
