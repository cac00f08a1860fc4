"""UCT simulations a second on one core, beside OpenSpiel's, taking turns on the same positions."""

import random
import statistics
import time

import numpy as np
import peers
import pyspiel
from open_spiel.python.algorithms import mcts

import arena
from arena.agents.agent import Views
from arena.agents.search.mcts import Mcts
from arena.games.batch import Batch

ADAPTED = [*peers.NAMES.values(), "backgammon", "chess", "pig"]


def positions(game, lines=2):
    """The start, and a quarter and half of the way through seeded random games."""
    rng = random.Random(0)
    for _ in range(lines):
        position, passed = arena.Position(game), []
        while not position.is_over:
            if position.seat >= 0:
                passed.append(position.copy())
            position.play(rng.choice(position.legal_actions))
        yield from (passed[len(passed) * quarter // 4] for quarter in range(3))


def ours(game, sims, solver):
    batch, slots = Batch(game, 1), np.arange(1)
    player = Mcts(sims=sims, c=peers.EXPLORATION, solver=solver).player(game)
    player.act(Views(batch, slots[:0]))

    def search(position):
        batch.load(0, position)
        player.reset(slots, slots)
        return timed(lambda: player.act(Views(batch, slots)).simulations[0])

    return search


def timed(search, *arguments):
    start = time.perf_counter()
    return search(*arguments), time.perf_counter() - start


def compare(game, search, bot, translate):
    def peer(state):
        return timed(lambda: bot.mcts_search(state).explore_count)

    totals = np.zeros((2, 2))
    while totals[:, 1].sum() < 3:
        for position in positions(game):
            totals += search(position), peer(translate(position))
    return totals[:, 0] / totals[:, 1]


def compiled(name, sims, solver):
    game, peer = arena.load_game(name), pyspiel.load_game(peers.NAMES[name])

    def translate(position):
        return peers.follow(peer.new_initial_state(), map(game.action_name, position.history))

    bot = peers.native_mcts(peer, sims, solve=solver)
    return compare(game, ours(game, sims, solver), bot, translate)


def adapted(name, sims):
    game, peer = arena.load_game(f"openspiel/{name}"), pyspiel.load_game(name)
    bot = mcts.MCTSBot(peer, peers.EXPLORATION, sims, mcts.RandomRolloutEvaluator(1), solve=False)
    return compare(game, ours(game, sims, False), bot, lambda position: position.state)


def table(title, names, measure):
    print(f"\n{title}\n{'':16}{'Arena':>12}{'OpenSpiel':>12}{'ratio':>8}")
    ratios = []
    for name in names:
        mine, theirs = measure(name)
        ratios.append(mine / theirs)
        print(f"{name:16}{mine:12,.0f}{theirs:12,.0f}{ratios[-1]:8.1f}", flush=True)
    print(f"{'geometric mean':40}{statistics.geometric_mean(ratios):8.1f}")


if __name__ == "__main__":
    table("Compiled against C++, 10,000 a move", peers.NAMES, lambda n: compiled(n, 10_000, False))
    table("The same at 1,000, with solvers", peers.NAMES, lambda n: compiled(n, 1000, True))
    table("Adapted against Python, 200 a move", ADAPTED, lambda name: adapted(name, 200))
