"""Every command and Python snippet in the manual runs, page by page, in a scratch folder."""

import re
import shlex
import socket
import subprocess
import sys
import unittest.mock
from pathlib import Path

import psutil
import pytest

import choosing
from arena.agents.registry import AGENTS, LEARNERS
from harness import ROOT, found, invoke

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def shortened(line):
    """Training lasts a moment, and a tournament that is not extended later plays few games."""
    if "--minutes" in line:
        line = re.sub(r"--minutes \S+", "--minutes 0.005", line)
        return line + " --rating-games 2" * ("--rating-games" not in line)
    if "ladder.toml" in line:
        return line + " --format gauntlet"
    if line.startswith("arena tournament") and not re.search("--(out|config|format|sprt)", line):
        return re.sub(r" --games \d+", "", line) + " --games 4"
    return line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    missing = []
    Path("examples").symlink_to(ROOT / "examples")
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(shortened(line.removeprefix("./run ")))
        engines = {"stockfish": "stockfish|chess_ladder|test.db|test.pgn", "gnugo": "go_ladder"}
        if any(re.search(uses, line) and not found(name) for name, uses in engines.items()):
            missing.append(line)
        elif program == "arena":
            result = invoke(*arguments)
            assert result.returncode == 0, (line, result.stderr)
            assert result.stdout or Path(arguments[-1]).stat().st_size
            assert "forfeited" not in result.stdout
    for snippet in blocks(page, "python"):
        Path("snippet.py").write_text(snippet)
        subprocess.run([sys.executable, "snippet.py"], check=True)
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()
    if missing:
        pytest.skip(f"the rest ran, but an engine is not installed for: {missing[0]:.80}")


def test_the_page_of_agents_follows_their_traits():
    text = choosing.PAGE.read_text()
    assert choosing.kinds() in text
    for name in AGENTS | LEARNERS:
        result = r" \| [-+]\d" if name != "random" else ""
        assert re.search(re.escape(" | ".join(choosing.fits(name))) + result, text), name


def test_the_cluster_pages_commands(monkeypatch):
    """Its scheduler takes a free port, and a cluster on this machine stands in for SLURM's."""
    page = ROOT / "docs" / "cluster.md"
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    text = blocks(page, "console")[0].replace("8786", str(port))
    lines = [shlex.split(shortened(line))[1:] for line in text.splitlines()]
    servers = [psutil.Popen([sys.executable, "-m", *line], stderr=-3) for line in lines[:2]]
    try:
        assert [invoke(*line[1:]).returncode for line in lines[2:]] == [0, 0]
        slurm = unittest.mock.MagicMock()
        slurm.SLURMCluster().__enter__().scheduler_address = f"tcp://127.0.0.1:{port}"
        monkeypatch.setitem(sys.modules, "dask_jobqueue", slurm)
        exec(
            blocks(page, "py")[0]
            .replace("20000", "20")
            .replace("10_000", "4")
            .replace("go:size=9", "connect_four")
        )
        assert len(list(Path("runs").glob("*.db"))) == 2
    finally:
        for server in servers:
            for process in (server, *server.children(recursive=True)):
                process.kill()
