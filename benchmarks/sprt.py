"""SPRT's error rates in simulation, with the truth at each hypothesis in turn."""

import simulated
from arena.leagues.ratings.sprt import Sprt

RUNS = 2000

if __name__ == "__main__":
    for model in ("normalized", "logistic"):
        for test in (Sprt(0, 10), Sprt(-20, 20, 0.02, 0.2)):
            alarms, misses = simulated.sprt_errors(test, model, RUNS)
            print(
                f"{model} {tuple(test)}: false H1 {alarms:.1%}, false H0 {misses:.1%}", flush=True
            )
