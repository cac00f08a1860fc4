"""Any edit runs the new rules, one outside them compiles nothing, and the cache heals."""

import json
import os
import random
import subprocess
import time
from pathlib import Path

import pytest

import arena
from arena.games.jit import cache
from harness import COMMAND

GAME = '''
{comment}
from enum import Enum
from types import SimpleNamespace
import arena, neighbour

class Prize(Enum):
    WIN = {enum}

TABLE = {{"rows": [[{table}], [0, 1]]}}

def helper(n):
    """{comment}"""
    return n * {helper}

@arena.compiled
class Count(arena.Game):
    seats, actions, return_range = 1, 1, (0, 10**7)
    bonus = [{attribute}]
    def start(self):
        return SimpleNamespace(n={start}, plies=0)
    def player(self, s):
        return 0 if s.plies < 2 else arena.OVER
    def allows(self, s, a):
        return True
    def apply(self, s, a):{blank}
        s.plies += 1
        s.n += neighbour.step()
    def returns(self, s, seat):
        table = TABLE["rows"][0][0]
        return helper(s.n) + 1000 * Prize.WIN.value + 10**4 * table + 10**5 * self.bonus[0]
    def text(self, s, seat):
        return "{comment}"
'''
IDLE = {"comment": "# 0", "blank": "", "file": "count.py"}
RULES = {"enum": 1, "table": 1, "helper": 1, "attribute": 1, "start": 1, "neighbour": 1}


@pytest.fixture
def entries(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    return lambda: {path for path in (tmp_path / "cache/arena").glob("*") if path.suffix != ".lock"}


def write(parts):
    """Gives the game's spec, and the return that these rules must give."""
    Path(parts["file"]).write_text(GAME.format(**parts))
    Path("neighbour.py").write_text(f"{parts['comment']}\ndef step(): return {parts['neighbour']}")
    count = parts["start"] + 2 * parts["neighbour"]
    rest = 1000 * parts["enum"] + 10**4 * parts["table"] + 10**5 * parts["attribute"]
    return f"{parts['file']}:Count", count * parts["helper"] + rest


def in_this_process(spec):
    return arena.tournament(spec, ["random"], games=1, workers=1).standings[0].mean_return


def by_command(spec):
    command = [*COMMAND, "tournament", spec, "random", "--games", "1", "--workers", "1", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["standings"][0]["mean_return"]


def test_random_edits_always_give_the_edited_rules_result(entries):
    rng, parts, compiled = random.Random(18), IDLE | RULES, set()
    edits = [*IDLE, *RULES, *rng.choices([*IDLE, *RULES], k=3)]
    for number, name in enumerate(["comment", *rng.sample(edits, len(edits))], 1):
        changed = {"comment": f"# {number}", "blank": "\n" * number, "file": f"copy{number}.py"}
        parts[name] = changed.get(name) or 3 - parts[name]
        (spec, expected), before = write(parts), entries()
        assert (by_command if number % 4 == 0 else in_this_process)(spec) == expected, parts
        rules = tuple(parts[name] for name in RULES)
        assert (entries() == before) == (rules in compiled), parts
        compiled.add(rules)


def test_a_damaged_cache_heals(entries):
    spec, expected = write(IDLE | RULES)
    assert by_command(spec) == expected
    whole = {path: path.stat().st_size for path in entries()}
    for number, path in enumerate(sorted(whole)):
        data = path.read_bytes()
        path.write_bytes(
            [b"", data[: len(data) // 2], data[:-1] + bytes([data[-1] ^ 1])][number % 3]
        )
    assert by_command(spec) == expected
    assert entries() == whole.keys() and all(cache.read(path.name) for path in whole)


def test_a_full_cache_gives_way_to_the_next(entries, monkeypatch, tmp_path):
    write_bytes = Path.write_bytes

    def fill(path, data):
        if path.is_relative_to(tmp_path / "cache"):
            write_bytes(path, data[:5])
            raise OSError(28, "No space left on device")
        return write_bytes(path, data)

    monkeypatch.setattr(Path, "write_bytes", fill)
    cache.write("entry", b"code")
    assert not entries() and cache.read("entry") == b"code"


def test_entries_that_were_not_used_lately_are_pruned(entries, monkeypatch, tmp_path):
    for name in ("used", "ancient", "old", "recent"):
        cache.write(name, bytes(1000))
    for name, days in {"used": 40, "ancient": 31, "old": 2, "recent": 1}.items():
        os.utime(tmp_path / "cache/arena" / name, (0, time.time() - days * 24 * 3600))
    cache.read("used")
    cache.write("new", b"")
    assert {path.name for path in entries()} == {"used", "old", "recent", "new"}
    monkeypatch.setattr(cache, "_MOST_BYTES", 2500)
    cache.write("new", b"")
    assert {path.name for path in entries()} == {"used", "recent", "new"}
