"""UCT on chess and Go beside OpenSpiel's C++, on one core and the same positions."""

import peers
import pyspiel
import search

import arena
from arena.games.chess import bridge

CASES = {"chess": ("chess", 300), "go:size=9": ("go(board_size=9)", 2000), "go": ("go", 500)}


def measure(name):
    game, (peer, sims) = arena.load_game(name), CASES[name]
    peer = pyspiel.load_game(peer)

    def translate(position):
        if name == "chess":
            return peer.new_initial_state(bridge.board_of(position.state).fen())
        state = peer.new_initial_state()
        for action in position.history:
            row, column = divmod(action, game.columns)
            flipped = (game.rows - 1 - row) * game.columns + column
            state.apply_action(action if action == game.pass_action else flipped)
        return state

    bot = peers.native_mcts(peer, sims, solve=False)
    return search.compare(game, search.ours(game, sims, False), bot, translate)


if __name__ == "__main__":
    search.table("Simulations a second", CASES, measure)
