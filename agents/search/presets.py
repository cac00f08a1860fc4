"""The options of `mcts` that measured best at equal time. Other games keep plain UCT."""

from typing import Any

from arena.games.board.breakthrough import Breakthrough
from arena.games.board.go import Go
from arena.games.board.hex import Hex
from arena.games.board.in_a_row import ConnectFour
from arena.games.board.kalah import Kalah
from arena.games.board.othello import Othello
from arena.games.chess.rules import Chess

STRONG: dict[type, dict[str, Any]] = {
    ConnectFour: {"c": 1.0},
    Othello: {"c": 0.15, "cutoff": 0, "implicit": 0.8},
    Hex: {"c": 0.0, "rave": 5000},
    Breakthrough: {"c": 0.3, "cutoff": 0, "implicit": 0.6},
    Kalah: {"c": 0.1, "cutoff": 4, "implicit": 0.4},
    Chess: {"c": 1.0, "cutoff": 0, "implicit": 0.7, "prior": 5},
    Go: {"c": 0.0, "rave": 300},
}
