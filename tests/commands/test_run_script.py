"""`./run`, in a copy of the project's folder, with a pip that only notes what it is asked for."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ROOT

PYTHON = f"""#!/bin/sh
[ "$2" = venv ] || exec "{sys.executable}" "$@"
"{sys.executable}" -m venv --without-pip "$3"
cp tools/true "$3/bin/pip"
cp tools/arena "$3/bin"
"""
PIP = """
import os, sys, time
_, _, _, log, _, *wanted = sys.argv
print(*wanted, file=open(os.environ["ASKED"], "a"))
print("12:00", os.environ.get("PIP_FAILS_AT", ""), file=open(log, "a"))
time.sleep(float(os.environ.get("PIP_SECONDS", 0)))
sys.exit("PIP_FAILS_AT" in os.environ)
"""
ARENA = f"""#!/bin/sh
exec "{sys.executable}" tools/arena_without.py "$@"
"""
ARENA_WITHOUT = """
import os, sys
asked = open(os.environ["ASKED"]).read()
for module, name in {"torch": "train", "distributed": "cluster", "mpe2": "mpe2"}.items():
    if name not in asked or "PIP_IS_USELESS" in os.environ:
        sys.modules[module] = None
from arena.cli.main import main
main()
"""
OLD_PYTHON = '#!/bin/sh\n[ "$1" = -V ] && echo Python 3.9.1\n'
HOME = Path("my [own] arena")


@pytest.fixture(autouse=True)
def project(monkeypatch, tmp_path):
    HOME.mkdir()
    for name in ("run", "pyproject.toml"):
        shutil.copy(ROOT / name, HOME)
    Path("tools").mkdir()
    tools = {"python": PYTHON, "old": OLD_PYTHON, "true": "#!/bin/sh\n", "pip.py": PIP}
    for name, text in (tools | {"arena": ARENA, "arena_without.py": ARENA_WITHOUT}).items():
        Path("tools", name).write_text(text)
        Path("tools", name).chmod(0o755)
    monkeypatch.setenv("PYTHON", str(tmp_path / "tools" / "python"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "tools"), prepend=os.pathsep)
    monkeypatch.setenv("ASKED", str(tmp_path / "asked"))
    Path("asked").touch()


def run(command, home=HOME, **variables):
    arguments, environment = [home / "run", *command.split()], os.environ | variables
    return subprocess.run(arguments, env=environment, capture_output=True, text=True)


def asked():
    return Path("asked").read_text().splitlines()


def test_it_installs_once_and_again_when_the_requirements_change():
    assert "large" not in run("pip list").stderr
    assert run("pip list").stderr == "" and asked() == ["."]
    result = run("echo hello")
    assert result.stdout == "hello\n" and "torch, which is large" in result.stderr
    with (HOME / "pyproject.toml").open("a") as file:
        file.write("# Edited.\n")
    run("pip list")
    assert asked() == [".", ".[dev]", ".[dev]"]


def test_commands_that_start_together_install_once():
    environment = os.environ | {"PIP_SECONDS": "0.5"}
    commands = [subprocess.Popen([HOME / "run", "pip"], env=environment) for _ in range(3)]
    assert [command.wait() for command in commands] == [0, 0, 0] and asked() == ["."]


def test_a_first_try_that_fails_leaves_nothing():
    old = run("pip list", PYTHON="tools/old")
    assert old.returncode and "needs Python 3.11" in old.stderr and "Python 3.9.1" in old.stderr
    assert run("pip list", PIP_FAILS_AT="Collecting numba").returncode
    assert not (HOME / ".venv").exists()
    assert run("pip list").returncode == 0


@pytest.mark.parametrize("harm", ["old", "gone", "upgraded", "copied", "half written", "none"])
def test_only_a_broken_environment_is_made_anew(harm):
    run("pip list")
    home, python = HOME, HOME / ".venv" / "bin" / "python"
    (HOME / ".venv" / "mark").touch()
    if harm in ("old", "gone"):
        python.unlink()
        python.symlink_to(Path("tools", harm).absolute())
    elif harm == "upgraded":
        next((HOME / ".venv" / "lib").iterdir()).rename(HOME / ".venv" / "lib" / "python3.0")
    elif harm == "copied":
        home = shutil.copytree(HOME, Path("copy"), symlinks=True)
    else:
        stage = "Downloading torch" if harm == "none" else "Installing collected packages: torch"
        assert run("--with .[train] pip list", PIP_FAILS_AT=stage).returncode
    assert run("pip list", home).returncode == 0
    assert (home / ".venv" / "mark").exists() == (harm == "none")


def test_arena_gets_only_what_it_finds_missing():
    assert run("arena train kuhn_poker cfr --steps 1 --out runs/opponent").returncode == 0
    assert asked() == ["."]

    Path("t.toml").write_text('game = "pettingzoo/mpe/simple-v3"\nlearners = ["ppo:games=1"]\n')
    command = "arena train --config t.toml --steps 1 --rating-games 2 --out net --json"
    in_vain = run(command, PIP_IS_USELESS="1")
    assert in_vain.returncode == 2 and "pip install 'mpe2'" in in_vain.stderr
    assert asked() == [".", ". mpe2"]

    result = run(command)
    assert json.loads(result.stdout)["steps"] == 1 and "torch, which is large" in result.stderr
    assert asked()[2:] == [".[train]"]
