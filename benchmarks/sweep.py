"""Times every game, agent family, learner and command, at two sizes and both ways in: [PATTERN].

The inputs are ones that nothing was tuned for. Linear work grows at most tenfold. Where a library
has the game, a bare loop over it on one core, which stores nothing, is the peer.
"""

import contextlib
import functools
import io
import itertools
import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import arena
from arena.agents.registry import LEARNERS
from arena.games.registry import GAMES

NIM = "nim.py:Nim,heaps=5"
BOARD, SPIEL, CARDS = "connect_four:rows=7,columns=9", "openspiel/clobber", "liars_dice:dice=2"
OPTIONS = {
    "tic_tac_toe": "rows=6,columns=7,connect=4",
    "connect_four": "rows=7,columns=9",
    "othello": "size=10",
    "hex": "size=13",
    "breakthrough": "rows=7,columns=6",
    "kalah": "houses=8,seeds=5",
    "go": "size=13",
    "liars_dice": "dice=2",
    "goofspiel": "cards=20",
    "gridworld": "map=dyna_maze,slip=0.1",
    "spread": "agents=5",
    "tag": "predators=4,prey=2",
}
SLOW = {"chess": 400, "go": 400, "arcade/freeway": 200, "gridworld": 500, "waypoint_race": 500}
ADAPTED = {
    SPIEL: 1000,
    "openspiel/backgammon": 40,
    "openspiel/leduc_poker": 1000,
    "gym/Acrobot-v1": 8,
    "gym/Taxi-v4": 30,
    "pettingzoo/classic/connect_four-v3": 100,
    "pettingzoo/mpe/simple_adversary-v3": 20,
    NIM: 1000,
}
AGENTS = {
    "mcts:sims=500": {BOARD: 100, SPIEL: 2, NIM: 2},
    "mcts:sims=500,rave=300": {BOARD: 50},
    "alphabeta:depth=4": {BOARD: 300, SPIEL: 10},
    "ismcts:sims=500": {CARDS: 300, "openspiel/leduc_poker": 10},
    "pimc:sims=500": {CARDS: 300},
    "momcts:sims=500": {"deep_sea_treasure:map=convex": 40},
    "bot.py:Middle": {BOARD: 100},
}
MAZE, STEERED = f"gridworld:{OPTIONS['gridworld']}", "gym/MountainCarContinuous-v0"
TRAINED = [
    ("alphazero", BOARD, 1),
    ("alphazero:games=8", SPIEL, 1),
    ("cfr", CARDS, 20_000),
    ("dqn", BOARD, 20_000),
    ("dqn", "gym/Acrobot-v1", 2000),
    ("ppo", "gym/Acrobot-v1", 2000),
    *((kind, "spread:agents=5", 6400) for kind in ("reinforce", "a2c", "a3c", "trpo", "ippo")),
    *((kind, "spread:agents=5", 6400) for kind in ("mappo", "happo", "hatrpo")),
    *((kind, STEERED, 500) for kind in ("ddpg", "td3", "sac")),
    ("maddpg", "spread:continuous=true", 4000),
    *((kind, MAZE, 1) for kind in ("value_iteration", "policy_iteration")),
    *((kind, MAZE, 5000) for kind in ("monte_carlo", "td", "q_learning", "sarsa", "dyna_q")),
    ("prioritized_sweeping", MAZE, 2000),
    ("q_learning", "openspiel/tic_tac_toe", 1000),
    ("tdleaf", BOARD, 500),
]
assert {spec.partition(":")[0] for spec, _, _ in TRAINED} == set(LEARNERS)
NUMBERS = itertools.count()


class Call:
    """One use of Arena, which Python and the command both make."""

    def __init__(self, command, *arguments, **options):
        self.command, self.arguments, self.options = command, arguments, options

    def _fresh(self):
        return {k: f"out{next(NUMBERS)}{v}" if k == "out" else v for k, v in self.options.items()}

    def python(self):
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            name = {"games": "list_games", "agents": "list_agents"}.get(self.command, self.command)
            getattr(arena, name)(*self.arguments, **self._fresh())

    def shell(self):
        words = [w for each in self.arguments for w in (each if isinstance(each, list) else [each])]
        for name, value in self._fresh().items():
            words += (
                ["--anchor", *value]
                if name == "anchors"
                else [f"--{name.replace('_', '-')}", value]
            )
        line = [sys.executable, "-m", "arena", self.command, *map(str, words)]
        done = subprocess.run(line, capture_output=True, input=b"")
        assert not done.returncode, (shlex.join(line), done.stderr)


def tournament(game, agents, games, **options):
    return Call("tournament", game, agents, games=games, out=".db", **options)


def field(agent, pairings, **options):
    return tournament(BOARD, [agent] * round((2 * pairings) ** 0.5), 2, **options)


@functools.cache
def stored(games):
    """Among 200 entrants."""
    each = 2 * round(games / 19_900 / 2) or 2
    return arena.tournament(BOARD, ["random"] * 200, games=each, out=f"{games}.db").out


def positions(count):
    Path(f"{count}.txt").write_text(
        "".join(f"{i % 9 + 1} {i // 9 % 9 + 1}\n" for i in range(count))
    )
    return f"{count}.txt"


def cases():
    """A name, the smaller size, a call for any size, and perhaps a peer."""
    for name in GAMES:
        game = f"{name}:{OPTIONS[name]}" if name in OPTIONS else name
        yield game, SLOW.get(name, 4000), functools.partial(tournament, game, ["random"] * 2), None
    for game, size in ADAPTED.items():
        call = functools.partial(tournament, game, ["random"] * 2)
        yield game, size, call, None if game == NIM else functools.partial(bare_loop, game)
    for agent, sizes in AGENTS.items():
        for game, size in sizes.items():
            yield (
                f"{agent} on {game}",
                size,
                functools.partial(tournament, game, [agent, "random"]),
                None,
            )
    for spec, game, size in TRAINED:
        rated = {"anchors": ["random"], "rating_games": 2, "out": ""}
        call = lambda n, s=spec, g=game, o=rated: Call("train", g, [s], steps=n, **o)  # noqa: E731
        yield f"{spec} on {game}", size, call, None
    commands = {
        "tournament, pairings": (2000, lambda n: field("random", n)),
        "tournament, pairings of searches": (500, lambda n: field("mcts:sims=20", n)),
        "tournament, swiss pairings": (2000, lambda n: field("random", n, format="swiss")),
        "tournament, adaptive pairings": (2000, lambda n: field("random", n, format="adaptive")),
        "ratings": (500_000, lambda n: Call("ratings", stored(n))),
        "resume, finished": (500_000, lambda n: Call("resume", stored(n))),
        "report": (500_000, lambda n: Call("report", stored(n), out=".html")),
        "export": (50_000, lambda n: Call("export", stored(n), out=".jsonl")),
        "replay, games stored": (500_000, lambda n: Call("replay", stored(n), 7)),
        "analyse, positions": (
            300,
            lambda n: Call("analyse", BOARD, "mcts", positions=positions(n)),
        ),
        "play, simulations": (
            10_000,
            lambda n: Call("play", BOARD, [f"mcts:sims={n}", "random"], seed=1),
        ),
        "tune, trials": (
            4,
            lambda n: Call("tune", BOARD, "mcts:sims=20,c=0.3..2", trials=n, out=""),
        ),
        "check, heaps": (1, lambda n: Call("check", f"nim.py:Nim,heaps={n + 1}")),
        "games": (1, lambda n: Call("games")),
        "agents": (1, lambda n: Call("agents")),
    }
    yield from ((name, *case, None) for name, case in commands.items())


def bare_loop(game, games):
    library, _, name = game.partition("/")
    if library == "openspiel":
        import pyspiel

        for _ in range(games):
            state = pyspiel.load_game(name).new_initial_state()
            while not state.is_terminal():
                state.apply_action(random.choice(state.legal_actions()))
    elif library == "gym":
        import gymnasium

        env = gymnasium.make(name)
        for _ in range(2 * games):  # In a solo game each entrant plays them all.
            env.reset()
            while not any(env.step(random.randrange(env.action_space.n))[2:4]):
                pass
    else:
        import pettingzoo

        env = pettingzoo.make("aec", name)
        for _ in range(games):
            env.reset()
            for agent in env.agent_iter():
                seen, _, *ends, _ = env.last()
                mask = seen["action_mask"] if isinstance(seen, dict) else None
                env.step(None if any(ends) else env.action_space(agent).sample(mask))


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


if __name__ == "__main__":
    nim = Path(__file__).parents[1].joinpath("examples", "my_game.py").read_text()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("nim.py").write_text(nim.replace("@arena.compiled", ""))
        Path("bot.py").write_text(
            "class Middle:\n  def act(self, view): return view.legal_actions[0]"
        )
        print(f"{'Seconds':62}Size  Python     x10 Command     x10 Peer x10")
        for name, size, call, peer in cases():
            if re.search((sys.argv[1:] or [""])[0], name):
                calls = call(size), call(10 * size)
                calls[0].python()  # Compiles.
                times = [timed(getattr(each, way)) for way in ("python", "shell") for each in calls]
                beside = f"{timed(peer, 10 * size):9.2f}" if peer else ""
                print(
                    f"{name:58}{size:8,}",
                    *(f"{t:7.2f}" for t in times),
                    beside,
                    flush=True,
                )
