"""Hidden information: ISMCTS and CFR+ beside OpenSpiel's C++, strength, and duplicate deals."""

import random
import tempfile
import time
from pathlib import Path

import numpy as np
import pyspiel
from search import table, timed

import arena
from arena.agents.agent import Views
from arena.agents.learners.cfr import Cfr
from arena.agents.search.ismcts import Ismcts
from arena.games.batch import Batch
from arena.games.cards.hearts import PLAYING
from arena.leagues.ratings.results import Run
from arena.leagues.ratings.standings import rate
from arena.leagues.store import Store

SIMS = 2000
CARD_OFFSETS = {"leduc_poker": 3, "hearts": 0}
HIDDEN = "kuhn_poker", "leduc_poker", "liars_dice", "hearts", "goofspiel", "phantom_mnk"


def turns(name, rng):
    """The turns of one random game, ours and OpenSpiel's; in Hearts, those after the pass."""
    position, state = (
        arena.Position(arena.load_game(name)),
        pyspiel.load_game(name).new_initial_state(),
    )
    while not position.is_over:
        chance, legal = position.seat == arena.CHANCE, position.legal_actions
        if not chance and len(legal) > 1 and (name != "hearts" or position.state.phase == PLAYING):
            yield position.copy(), state.clone()
        position.play(action := rng.choice(legal))
        state.apply_action((action - CARD_OFFSETS[name]) % 52 if chance else action)


def ismcts(name):
    game, rng, slots = arena.load_game(name), random.Random(0), np.arange(1)
    batch, player = Batch(game, 1), Ismcts(sims=SIMS).player(game)
    player.act(Views(batch, slots[:0]))
    bot = pyspiel.ISMCTSBot(0, pyspiel.RandomRolloutEvaluator(1, 0), 1.4, SIMS)
    seconds, searches = np.zeros(2), 0
    while seconds.sum() < 10:
        for position, state in turns(name, rng):
            batch.load(0, position)
            player.reset(slots, slots)
            seconds += timed(player.act, Views(batch, slots))[1], timed(bot.step, state)[1]
            searches += 1
    return searches * SIMS / seconds


def cfr(name):
    learner = Cfr().learner(arena.load_game(name), 0, "cpu")
    solver = pyspiel.CFRPlusSolver(pyspiel.load_game(name))
    learner.train(0)
    rates = []
    for iterate, each in ((lambda: learner.train(20), 20), (solver.evaluate_and_update_policy, 1)):
        start, count = time.perf_counter(), 0
        while time.perf_counter() < start + 3:
            iterate()
            count += each
        rates.append(count / (time.perf_counter() - start))
    return rates


def strength(folder):
    print("\nismcts at 1,000 simulations")
    for name, rival, games in [
        *((n, "random", 1000) for n in HIDDEN),
        ("phantom_mnk", "pimc", 4000),
    ]:
        results = arena.tournament(
            name, ["ismcts", rival], games=games, out=folder / f"{name}{rival}"
        )
        mine, match = next(row for row in results.standings if row.name == "ismcts"), results.match
        line = (
            f"{name:14}against {rival:7}{games:5} games {match.elo:+5.0f} ± {match.error:.0f} Elo"
        )
        if results.order == "mean_return":
            line += f", return {mine.mean_return:+.2f} ± {mine.return_high - mine.mean_return:.2f}"
        print(line, flush=True)


def duplicates(folder):
    """Independent deals: the first game of each round of a run twice as long, seats in turn."""
    arena.train("leduc_poker", "cfr", out=folder / "cfr")
    print("\nLeduc, half the 95% interval of the mean return over 20,000 games")
    for entrants in ((f"{folder}/cfr", "ismcts:sims=200"), ("ismcts:sims=200", "random")):
        out = folder / f"{entrants[1]}.db"
        arena.tournament("leduc_poker", entrants, games=40_000, out=out)
        with Store(out) as store:
            _, games = store.outcomes()
        run, halves = Run("leduc_poker", entrants, [0, 1], False, scored=True), []
        for rows in (np.arange(20_000), 2 * np.arange(20_000) + np.arange(20_000) % 2):
            row = rate(run, games._make(column[rows] for column in games), {}).standings[0]
            halves.append(row.return_high - row.mean_return)
        label = " against ".join(Path(entrant).name for entrant in entrants)
        print(f"{label}: {halves[0]:.4f} duplicate, {halves[1]:.4f} independent")


if __name__ == "__main__":
    table(f"ISMCTS simulations a second, {SIMS:,} a move", CARD_OFFSETS, ismcts)
    table("CFR+ iterations a second", ["kuhn_poker", "leduc_poker", "liars_dice"], cfr)
    with tempfile.TemporaryDirectory() as scratch:
        strength(Path(scratch))
        duplicates(Path(scratch))
