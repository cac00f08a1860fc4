import resource
import subprocess
import sys
from pathlib import Path

CAP = 3 << 30
SCRIPT = """
import time
import arena

TWO = ["random", "random"]
for limit, call in {
    "at most 19": lambda: arena.tournament("go:size=1000000", TWO),
    "at most 16": lambda: arena.tournament("othello:size=1000000", TWO),
    "to 1000 entrants": lambda: arena.tournament("hex", ["random"] * 1_000_000),
    "500,000 pairings": lambda: arena.tournament("hearts", ["random"] * 1000),
    "20,000,000 games": lambda: arena.tournament("hex", ["random"] * 100, games=10**7),
    "at most 1,024": lambda: arena.tournament("hex", TWO, workers=10**6),
    "option sims": lambda: arena.tournament("hex", ["mcts:sims=" + "9" * 30, "random"]),
    "at most 200": lambda: arena.analyse("hex", "alphabeta:depth=201"),
    "memory=60000 needs": lambda: arena.analyse("hex", "mcts:sims=1000000000,memory=60000"),
    "huge.pgn needs": lambda: arena.ratings("huge.pgn"),
    "huge.epd needs": lambda: arena.tournament("chess", TWO, openings="huge.epd"),
    "huge.py needs": lambda: arena.tournament("huge.py:Game", TWO),
    "huge.txt needs": lambda: arena.tournament("gridworld:map=huge.txt", TWO),
    "huge.toml needs": lambda: arena.tournament(config="huge.toml"),
    "not an Arena results file": lambda: arena.export("huge.txt"),
    "actions must be": lambda: arena.tournament("wide.py:Wide", TWO),
    "1 to 16 learners": lambda: arena.train("hex", ["dqn"] * 17, out="run"),
}.items():
    start = time.process_time()
    try:
        call()
    except arena.InputError as error:
        assert limit in str(error) and time.process_time() - start < 5, (limit, error)
    else:
        raise AssertionError(limit)
"""
WIDE = """
import arena
class Wide(arena.Game):
    actions = 10**12
    start = player = allows = apply = returns = print
"""


def test_past_each_limit_it_refuses_at_once_under_a_memory_cap():
    for suffix in ("pgn", "epd", "py", "txt", "toml"):
        with Path(f"huge.{suffix}").open("wb") as file:
            file.write(b"text")
            file.truncate(CAP // 2)  # Sparse, so it takes no room.
    Path("wide.py").write_text(WIDE)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))

    subprocess.run([sys.executable, "-c", SCRIPT], preexec_fn=cap, check=True, timeout=120)
    assert not Path("runs").exists()
