"""The agents in a training run's folder.

A frozen agent is a dataclass. Its fields without a default are stored: arrays, dictionaries of
arrays, or JSON values. Those with one, but for `_NO_OPTIONS`, are the options of its spec.
"""

import hashlib
import inspect
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arena.agents import checkpoints
from arena.agents.agent import Agent
from arena.agents.checkpoints import RunSettings
from arena.agents.learner import Arrays, grouped, prefixed
from arena.agents.learners.alphazero.agent import Guided
from arena.agents.learners.dqn.agent import Greedy
from arena.agents.learners.off_policy.agent import Steering
from arena.agents.learners.on_policy.agent import Policy
from arena.agents.learners.tdleaf.agent import Evaluated
from arena.agents.mixture import Mixture
from arena.agents.netted import Netted
from arena.agents.tabular import Tabular, Valued
from arena.games import specs
from arena.games.errors import InputError, unknown

FROZEN: dict[str, type[Agent]] = {
    "tabular": Tabular,
    "guided": Guided,
    "greedy": Greedy,
    "policy": Policy,
    "steering": Steering,
    "valued": Valued,
    "evaluated": Evaluated,
}
_NO_OPTIONS = "legacy_views", "graph"
_PART = re.compile(r"([0-9]{1,9})(?:\*([0-9]{0,9}\.?[0-9]{1,20}))?")


class Trained(NamedTuple):
    agent: Agent
    identity: str
    content_hash: str
    choice: dict[str, str]
    """The options that select these weights again, even if another snapshot becomes the best."""


def options_of(kind: type[Agent]) -> list[specs.Parameter]:
    optional = (p for p in specs.parameters(kind) if p.default is not inspect.Parameter.empty)
    return [p for p in optional if p.name not in _NO_OPTIONS]


def pack(agent: Agent) -> tuple[dict[str, Any], Arrays]:
    """A description as JSON values, and the arrays."""
    if not (kind := next((name for name, frozen in FROZEN.items() if type(agent) is frozen), "")):
        raise InputError("`freeze` must give an agent that Arena can store, such as arena.Valued")
    options, fields, arrays = {p.name for p in options_of(FROZEN[kind])}, {}, {}
    for name, value in vars(agent).items():
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif isinstance(value, dict) and any(isinstance(v, np.ndarray) for v in value.values()):
            arrays |= prefixed(name, value)
        elif name not in options:
            fields[name] = value
    return {"kind": kind, "fields": fields}, arrays


def load(folder: Path, run: RunSettings, given: Mapping[str, str]) -> Trained:
    """`given` may hold `snapshot` and `learner`, besides the agent's own options."""
    options = dict(given)
    choice = _choose(folder, options.pop("snapshot", "best"), options.pop("learner", None))
    if "+" in choice["snapshot"]:
        return _mixed(folder, run, options, choice)
    if choice["snapshot"] == "latest":
        path = folder / checkpoints.CHECKPOINT
        names = [
            trainee["name"] for trainee in checkpoints.read_arrays(path, run, None)[0]["trainees"]
        ]
        if choice.setdefault("learner", names[0]) not in names:
            raise unknown(f"learner of {folder}:", choice["learner"], names)
        number = names.index(choice["learner"])
        notes, arrays = checkpoints.read_arrays(path, run, f"agent{number}.")
        notes = notes["trainees"][number]
    else:
        path = checkpoints.snapshot_path(folder, int(choice["snapshot"]))
        notes, arrays = checkpoints.read_arrays(path, run, "")
    kind, fields = FROZEN[notes["agent"]["kind"]], notes["agent"]["fields"]
    # Listed so that a mistyped `snapshot` is recognised.
    known = [*options_of(kind), *(specs.Parameter(n, str, None) for n in ("snapshot", "learner"))]
    values = specs.resolve(str(folder), known, options)
    fields |= {name: group.get("", group) for name, group in grouped(arrays).items()}
    if issubclass(kind, Tabular | Netted):
        fields["legacy_views"] = run.legacy_views
    content = hashlib.sha256()
    for name in sorted(arrays):
        content.update(arrays[name].data)
    playing = {name: value for name, value in values.items() if name != "device"}
    identity = specs.identity(notes["agent"]["kind"], known, playing)
    return Trained(kind(**fields, **values), identity, content.hexdigest(), choice)


def mixture_text(shares: Mapping[int, float]) -> str:
    """The `snapshot` option for these snapshots, such as "3*0.25+7*0.75"."""
    parts = [f"{number}*{share:.3f}" for number, share in shares.items() if share >= 0.001]
    return "+".join(parts) if len(parts) > 1 else parts[0].partition("*")[0]


def _mixed(
    folder: Path, run: RunSettings, options: dict[str, str], choice: dict[str, str]
) -> Trained:
    parts = [_PART.fullmatch(part.strip()) for part in choice["snapshot"].split("+")]
    shares = np.array([float(part[2] or 1) if part else 0.0 for part in parts])
    if not shares.all():
        raise InputError(f"a mixture is written as 3*0.25+7*0.75, not {choice['snapshot']!r}")
    found = [load(folder, run, options | {"snapshot": part[1]}) for part in parts if part]
    hashes = [(one.content_hash, share) for one, share in zip(found, shares.tolist(), strict=True)]
    agent = Mixture([one.agent for one in found], (shares / shares.sum()).tolist())
    identity = "+".join(dict.fromkeys(one.identity for one in found))
    return Trained(agent, identity, hashlib.sha256(repr(hashes).encode()).hexdigest(), choice)


def _choose(folder: Path, snapshot: str, learner: str | None) -> dict[str, str]:
    if snapshot == "best" and (path := folder / checkpoints.RATINGS).exists():
        try:
            bests = json.loads(path.read_bytes())["best"]
            learner = learner or next(iter(bests))
            snapshot = str(bests.get(learner, "latest"))
            learner = learner if snapshot == "latest" else None
        except (ValueError, KeyError, TypeError, StopIteration):
            raise InputError(f"{path} is damaged; `arena resume {folder}` writes it anew") from None
    if snapshot in ("best", "latest"):
        return {"snapshot": "latest"} | ({"learner": learner} if learner else {})
    if learner:
        raise InputError("learner goes with snapshot=best or latest; a number names its own")
    kept = list(map(str, checkpoints.snapshot_numbers(folder)))
    if snapshot not in kept and "+" not in snapshot:
        choices = ", ".join(["best", "latest", *kept])
        raise InputError(f"{folder} keeps no snapshot {snapshot}; choose from {choices}")
    return {"snapshot": snapshot}
