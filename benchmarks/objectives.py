"""`momcts` beside the exhaustive fronts of its games, over 20 seeds."""

import time

import moocore
import numpy as np

import arena

SIMULATIONS, SEEDS = 300_000, 20


def exhaustive_front(game):
    """Breadth first, keeping at each observation only the arrivals that no other outdoes."""
    pending, arrivals, ends = [arena.Position(game)], {}, set()
    for position in pending:
        point = tuple(game.objective(position.state, 0, i) for i in range(game.objectives))
        known = arrivals.setdefault(position.observation(0).tobytes(), [])
        if position.is_over:
            ends.add(point)
        elif not any(all(a >= b for a, b in zip(old, point, strict=True)) for old in known):
            known.append(point)
            for action in position.legal_actions:
                pending.append(position.copy())
                pending[-1].replay(action)
    return moocore.filter_dominated(np.array(sorted(ends)), maximise=True).tolist()


def measure(name, options):
    game, agent = arena.load_game(name), f"momcts:sims={SIMULATIONS}{options}"
    truth, rows = exhaustive_front(game), []
    best = moocore.hypervolume(truth, game.reference, maximise=True)
    arena.analyse(name, "momcts:sims=1")
    for seed in range(SEEDS):
        start = time.perf_counter()
        [found] = arena.analyse(name, agent, seed=seed)
        volume = moocore.hypervolume(found.front, game.reference, maximise=True)
        rows.append(
            (found.front == truth, volume / best, found.simulations, time.perf_counter() - start)
        )
    whole, shares, simulations, seconds = np.array(rows).T
    print(
        f"{name} {agent}: all {len(truth)} points in {whole.sum():.0f} seeds; hypervolume at least "
        f"{shares.min():.1%} of {best:,.0f}, on average {shares.mean():.1%}; at most "
        f"{simulations.max():,.0f} simulations and {seconds.max():.2f} s"
    )


if __name__ == "__main__":
    for name in ("deep_sea_treasure", "waypoint_race"):
        for options in ("", ",prune=false"):
            measure(name, options)
