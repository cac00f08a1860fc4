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
GO = {"go:size=9": "go(board_size=9,max_game_length=324)"}


def native_mcts(game, sims, seed=0, solve=True, seconds=-1.0):
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    settings = EXPLORATION, sims, 1000, solve, seed, False
    return pyspiel.MCTSBot(game, rollouts, *settings, max_wall_clock_time=seconds)


def notation(state, action):
    """OpenSpiel's action as our compiled game writes it."""
    match state.get_game().get_type().short_name:
        case "tic_tac_toe":
            return f"{'abc'[action % 3]}{action // 3 + 1}"
        case "connect_four":
            return str(action + 1)
        case "go":
            return state.action_to_string(action)[2:].upper().replace("PASS", "pass")
        case "mancala":
            return str(action % 7)
    return state.action_to_string(action).rstrip("*")


def follow(state, moves):
    for move in moves:
        state.apply_action(next(a for a in state.legal_actions() if notation(state, a) == move))
    return state


class NativeMcts:
    """OpenSpiel's C++ search as an entrant."""

    def __init__(self, game: str, sims: int = 10**9, seconds: float = -1.0):
        self.state = pyspiel.load_game((NAMES | GO)[game]).new_initial_state()
        self.sims, self.seconds = sims, seconds

    def act(self, view):
        world, state = view.sample(), self.state
        follow(state, map(world.game.action_name, view.history[len(state.history()) :]))
        bot = native_mcts(state.get_game(), self.sims, view.rng.getrandbits(31), True, self.seconds)
        root = bot.mcts_search(state)
        # Its Go allows a move that repeats a position, and ours does not: it gets its next choice.
        legal = {world.game.action_name(action): action for action in view.legal_actions}
        ranked = root.best_child(), *sorted(root.children, key=lambda node: -node.explore_count)
        return next(
            legal[name] for node in ranked if (name := notation(state, node.action)) in legal
        )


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
