from pathlib import Path

import pytest

from harness import ROOT, invoke

NIM = (ROOT / "examples/my_game.py").read_text().replace("@arena.compiled", "")
FLIP = "state.turn = 1 - state.turn"


@pytest.mark.parametrize("command", ["check g.py:Nim", "tournament g.py:Nim random random"])
def test_a_message_keeps_its_lines_and_loses_its_control_characters(command):
    refusal = r"raise arena.InputError('two faults\nfirst\x1b[2J\nsecond\r')"
    Path("g.py").write_text(NIM.replace(FLIP, refusal))
    done = invoke(*command.split())
    assert "two faults\nfirst [2J\nsecond " in done.stdout + done.stderr
