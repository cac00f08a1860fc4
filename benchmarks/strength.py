"""Our UCT against OpenSpiel's C++ one at equal simulations: with no tree reuse.

Arguments: the number of games (400), then the games to play (all).
"""

import sys
import tempfile
from pathlib import Path

import peers

import arena

SIMULATIONS = dict.fromkeys(peers.NAMES, 1000) | {"othello": 200, "hex": 400, "breakthrough": 400}

if __name__ == "__main__":
    games = int(sys.argv[1]) if sys.argv[1:] else 400
    for name in sys.argv[2:] or SIMULATIONS:
        sims = SIMULATIONS[name]
        mine = f"mcts:sims={sims},c={peers.EXPLORATION},reuse=false,name=arena"
        theirs = f"{peers.__file__}:NativeMcts,game={name},sims={sims},name=openspiel"
        with tempfile.TemporaryDirectory() as folder:
            results = arena.tournament(name, [mine, theirs], games=games, out=Path(folder, "r.db"))
        assert not any(row.forfeits for row in results.standings)
        match = results.match
        print(
            f"{name:16}{sims:6} simulations {match.elo:+6.0f} ± {match.error:.0f} Elo", flush=True
        )
