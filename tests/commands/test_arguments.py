"""What holds for every command, whatever its options and the locale."""

import os
import subprocess
from pathlib import Path

import typer

import arena
from arena.cli.app import app
from harness import COMMAND, invoke

SINGLE = [
    (name, option.opts[0])
    for name, command in typer.main.get_command(app).commands.items()
    for option in command.params
    if option.opts[0].startswith("--") and not (option.multiple or option.is_flag)
]
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_no_option_of_one_value_may_be_given_twice():
    assert {("tournament", "--tc"), ("play", "--seed")} <= set(SINGLE)
    for command, option in SINGLE:
        done = invoke(command, option, "1", f"{option}=2")
        assert done.returncode == 2 and f"{option} is given 2 times" in done.stderr
    assert "2 times" in invoke("ratings", "a.csv", "--seat-advantage", "--no-seat-advantage").stderr


def test_several_anchors_may_be_given_but_each_once():
    Path("a.csv").write_text("winner,loser\nA,B\n")
    assert invoke("ratings", "a.csv", "--anchor", "A=1", "--anchor", "B=2").returncode == 0
    assert "A is given twice" in invoke("ratings", "a.csv", "--anchor=A=1", "--anchor=A=2").stderr


def in_ascii(*arguments):
    line, env = [*COMMAND, *arguments], os.environ | ASCII
    done = subprocess.run(line, env=env, capture_output=True, input=b"", timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def test_commands_print_in_a_locale_that_is_not_utf_8():
    Path("a.csv").write_bytes("winner,loser\nJón,Zoë\n".encode("latin-1"))
    assert "Zo\\xeb" in in_ascii("ratings", "a.csv")
    agents = "random:name=Zoë", "random"
    assert "Zo" in in_ascii("tournament", "tic_tac_toe", *agents, "--games", "2", "--out", "r.db")
    assert "(seat 1)" in in_ascii("replay", "r.db", "1", "--agent", "random")
    arena.export("r.db", out="r.csv")
    assert in_ascii("export", "r.db", "--format", "csv") == Path("r.csv").read_text("utf-8")
    in_ascii("report", "r.db", "--out", "r.html")
    assert "Zoë" in Path("r.html").read_text("utf-8")
