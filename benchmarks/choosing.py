"""Writes docs/choosing.md: who fits which game, by declared traits, and a result for each."""

import functools
import tempfile
from pathlib import Path

import arena
from arena.agents.registry import AGENTS, LEARNERS

PAGE = Path(__file__).parents[1] / "docs" / "choosing.md"
SECONDS, GAMES = 15, 400
KINDS = {
    "Small board": "tic_tac_toe",
    "Large board": "othello",
    "Cards": "leduc_poker",
    "Map": "gridworld",
    "Goals": "deep_sea_treasure",
    "Arcade": "arcade/breakout",
    "Team": "spread",
    "Steering": "spread:continuous=true",
}
TRAITS = {
    "chance": "chance",
    "hidden": "hidden information",
    "simultaneous": "simultaneous moves",
    "has_partners": "partners",
    "pixels": "pictures",
    "continuous": "continuous actions",
}
TRIALS = {
    "othello": "mcts alphabeta alphazero tdleaf",
    "leduc_poker": "ismcts pimc cfr",
    "deep_sea_treasure": "momcts",
    "tic_tac_toe": "value_iteration td q_learning",
    "gridworld": "policy_iteration monte_carlo sarsa dyna_q prioritized_sweeping",
    "arcade/breakout": "dqn ppo",
    "spread": "reinforce a2c a3c trpo ippo mappo happo hatrpo",
    "gym/Pendulum-v1": "ddpg td3 sac",
    "spread:continuous=true": "maddpg",
}
HEAD = f"""# Which agent for which game

Find the kind that has your game's traits, which `arena games NAME` shows. A tick means that the
agent accepts such a game; one that does not is refused, with others that do. Each result is the
mean return of {GAMES} games, against `random` where there is an opponent, with default options
and on two cores. Learners had {SECONDS} seconds; [Measurements](measurements.md) has longer runs.
`python benchmarks/choosing.py` writes this page.
"""
load_game = functools.cache(arena.load_game)


def table(head, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in [head, ["---"] * len(head), *rows])


def kinds():
    rows = []
    for kind, spec in KINDS.items():
        game = load_game(spec)
        traits = [words for trait, words in TRAITS.items() if getattr(game, trait)]
        traits += ["several objectives"] * (game.objectives > 1)
        seats = "one seat" if game.seats == 1 else f"{game.seats} seats"
        rows.append([kind, f"`{spec}`", ", ".join([seats, *traits])])
    return table(["Kind", "Example", "Traits"], rows)


def fits(name):
    made = (AGENTS | LEARNERS)[name]()
    return [f"`{name}`", *("" if made.refusal(load_game(spec)) else "✓" for spec in KINDS.values())]


def mean_return(spec, agent, scratch):
    rivals = ["random"] * (load_game(spec).sides > 1)
    out = Path(tempfile.mkdtemp(dir=scratch), "games.db")
    results = arena.tournament(spec, [f"{agent}:name=tried", *rivals], games=GAMES, out=out)
    return next(row.mean_return for row in results.standings if row.name == "tried")


def result(name, scratch):
    spec = next((spec for spec, names in TRIALS.items() if name in names.split()), None)
    if not spec:
        return ""
    agent = name
    if name in LEARNERS:
        quick = {"anchors": ["random"], "rating_games": 2}
        agent = arena.train(
            spec, name, out=Path(scratch, name), minutes=SECONDS / 60, **quick
        ).agent
    text = f"{mean_return(spec, agent, scratch):+,.4g} in `{spec}`"
    if load_game(spec).sides == 1:
        text += f"; at random {mean_return(spec, 'random', scratch):+,.4g}"
    print(name, text, flush=True)
    return text


if __name__ == "__main__":
    parts = [HEAD, kinds() + "\n"]
    with tempfile.TemporaryDirectory() as scratch:
        for title, names in (("Searches", AGENTS), ("Learners", LEARNERS)):
            rows = [[*fits(name), result(name, scratch)] for name in names]
            parts += [f"## {title}\n", table(["", *KINDS, "Result"], rows) + "\n"]
    PAGE.write_text("\n".join(parts))
