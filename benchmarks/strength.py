"""Our UCT against OpenSpiel's C++ one at equal simulations: 400 games each, with no tree reuse."""

import tempfile
from pathlib import Path

import peers

import arena

SIMULATIONS = dict.fromkeys(peers.NAMES, 1000) | {"othello": 200, "hex": 400, "breakthrough": 400}

if __name__ == "__main__":
    for name, sims in SIMULATIONS.items():
        mine = f"mcts:sims={sims},c={peers.EXPLORATION},reuse=false,name=arena"
        theirs = f"{peers.__file__}:NativeMcts,game={name},sims={sims},name=openspiel"
        with tempfile.TemporaryDirectory() as folder:
            results = arena.tournament(name, [mine, theirs], games=400, out=Path(folder, "r.db"))
        assert not any(row.forfeits for row in results.standings)
        match = results.match
        print(
            f"{name:16}{sims:6} simulations {match.elo:+6.0f} ± {match.error:.0f} Elo", flush=True
        )
