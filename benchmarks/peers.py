"""OpenSpiel's side of each comparison."""

import random

import pyspiel

EXPLORATION = 1.4
NAMES = {
    "tic_tac_toe": "tic_tac_toe",
    "connect_four": "connect_four",
    "othello": "othello",
    "hex": "hex",
    "breakthrough": "breakthrough",
    "kalah": "mancala",
}


def native_mcts(game, sims, seed=0, solve=True):
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(game, rollouts, EXPLORATION, sims, 1000, solve, seed, False)


def notation(state, action):
    """OpenSpiel's action as our compiled game writes it."""
    match state.get_game().get_type().short_name:
        case "tic_tac_toe":
            return f"{'abc'[action % 3]}{action // 3 + 1}"
        case "connect_four":
            return str(action + 1)
        case "mancala":
            return str(action % 7)
    return state.action_to_string(action).rstrip("*")


def follow(state, moves):
    for move in moves:
        state.apply_action(next(a for a in state.legal_actions() if notation(state, a) == move))
    return state


class NativeMcts:
    """OpenSpiel's C++ search as an entrant."""

    def __init__(self, game: str, sims: int):
        self.state, self.sims = pyspiel.load_game(NAMES[game]).new_initial_state(), sims

    def act(self, view):
        world = view.sample()
        unseen = view.history[len(self.state.history()) :]
        follow(self.state, map(world.game.action_name, unseen))
        bot = native_mcts(self.state.get_game(), self.sims, view.rng.getrandbits(31))
        return world.parse(notation(self.state, bot.step(self.state)))


def play(name, games, sims, opening):
    """A bare loop that stores nothing. Without `sims`, both sides play at random."""
    game, choose = pyspiel.load_game(NAMES[name]), random.choice
    bot = native_mcts(game, sims) if sims else None
    for _ in range(games):
        state = game.new_initial_state()
        if bot:
            for _ in range(opening):
                state.apply_action(choose(state.legal_actions()))
            while not state.is_terminal():
                state.apply_action(bot.step(state))
        else:
            while not state.is_terminal():
                state.apply_action(choose(state.legal_actions()))
        state.returns()
