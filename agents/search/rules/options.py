"""The options that turn rules on, what each needs of a game, and the memory that they take."""

from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

import numpy as np

from arena.agents.search import minimax
from arena.agents.search.rules.memory import NO_CUTOFF, Marks, Prover, Rules, Trail, Tuning
from arena.games.errors import InputError, unknown
from arena.games.game import Game
from arena.games.jit.kernel import columns
from arena.games.specs import Option

MARK_BYTES = 8 * len(Marks._fields)
_PROVER_ENTRIES = 4096
_ESTIMATED = "prior", "bias", "implicit"
_MINIMAX = "minimax_playout", "minimax_expand", "minimax_backup"


@dataclass(frozen=True, kw_only=True)
class PlayoutOptions:
    """Those that also suit a search over sampled worlds. None leaves a rule off, or to a preset."""

    heavy: Annotated[
        int | None, Option("Playouts take the best of so many moves, by the heuristic", 1, 1000)
    ] = None
    cutoff: Annotated[
        int | None, Option("Playouts stop after so many plies, and ask the heuristic", 0, 10**6)
    ] = None
    difference: Annotated[
        float | None, Option("The share deducted of what a team would earn without a seat", 0, 1)
    ] = None
    threads: Annotated[int, Option("Trees searched at once, whose visits are summed", 1, 256)] = 1

    def turned_on(self) -> dict[str, Any]:
        """The rules that are not at their neutral values."""
        known = {field.name for field in fields(TreeOptions)} - {"threads", "minimax_visits"}
        given = {k: v for k, v in vars(self).items() if k in known and v is not None}
        neutral = {"heavy": 1, "cutoff": None, "subtrees": "off", "macros": ""}
        return {name: value for name, value in given.items() if value != neutral.get(name, 0)}

    def misfit(self, game: Game[Any]) -> str | None:
        """As `Agent.refusal` gives it."""
        is_open = game.deterministic and not game.secret
        is_duel = game.seats == game.sides == 2 and not game.scored
        needs = (
            (
                (*_ESTIMATED, "heavy", "cutoff"),
                game.defines("heuristic") or game.scored,
                "has no heuristic",
            ),
            (_MINIMAX, is_duel and is_open, "is no game of win and loss for two, without chance"),
            (
                ("implicit",),
                is_open and (is_duel or game.sides == 1),
                "has chance, or is neither a duel nor a game of one side",
            ),
            (("subtrees", "macros"), game.seats == 1 and is_open, "is no solo game without chance"),
            (("difference",), game.has_partners, "has no team of several seats"),
            (("threads",), game.compiled, "runs in Python, where threads take turns"),
        )
        on = self.turned_on() | ({"threads": self.threads} if self.threads > 1 else {})
        if on.get("macros") == "game" and not game.macros:
            return "defines no macros, as macros=game needs"
        for names, is_met, lack in needs:
            for name in () if is_met else on.keys() & names:
                return f"{lack}, so it takes no option {name}"
        _scripts(game, str(on.get("macros", "")))
        return None

    def rules(self, game: Game[Any], nodes: int, **details: Any) -> Rules | None:
        return new_rules(game, nodes, **on, **details) if (on := self.turned_on()) else None


@dataclass(frozen=True, kw_only=True)
class TreeOptions(PlayoutOptions):
    rave: Annotated[
        float | None, Option("Visits at which a move's own results outweigh shared ones", 0, 10**9)
    ] = None
    prior: Annotated[
        float | None, Option("PUCT, with a softmax of the heuristic times this", 0, 10**6)
    ] = None
    bias: Annotated[
        float | None, Option("The heuristic's weight in a bound, over the visits", 0, 10**6)
    ] = None
    implicit: Annotated[
        float | None, Option("The weight of the heuristic's minimax value, against the mean", 0, 1)
    ] = None
    widen: Annotated[
        float | None, Option("Only the best moves count: one, and visits to this power", 0, 1)
    ] = None
    minimax_playout: Annotated[int | None, Option("Plies searched at each playout move", 0, 20)] = (
        None
    )
    minimax_expand: Annotated[int | None, Option("Plies searched to prove a new node", 0, 20)] = (
        None
    )
    minimax_visits: Annotated[
        int, Option("The visits after which a node is searched so", 0, 10**9)
    ] = 1
    minimax_backup: Annotated[
        int | None, Option("Plies searched to prove a node where a move has lost", 0, 20)
    ] = None
    subtrees: Annotated[
        Literal["off", "t", "t+"] | None, Option("MCTS-T explores by size; t+ also blocks loops")
    ] = None
    macros: Annotated[
        str | None, Option('"game" for its own, or lines of moves such as "up up; left up"')
    ] = None


def new_rules(
    game: Game[Any], nodes: int, *, subtrees: str = "off", macros: str = "", **numbers: Any
) -> Rules:
    scripts, defaults = _scripts(game, macros), Tuning()
    tuning = defaults._replace(**{k: type(getattr(defaults, k))(v) for k, v in numbers.items()})
    is_estimated = any(numbers.get(name) for name in _ESTIMATED)
    is_estimated |= bool(tuning.widen) and game.defines("heuristic")
    is_shared = tuning.rave and not game.defines("holds")
    is_watched = tuning.heavy > 1 or tuning.cutoff < NO_CUTOFF or tuning.minimax_playout
    tuning = tuning._replace(
        subtrees=subtrees != "off",
        closes=subtrees != "off",
        loops=subtrees == "t+",
        macros=len(scripts),
        is_estimated=is_estimated,
        is_informed=bool(
            is_estimated or tuning.rave or tuning.widen or macros or subtrees != "off"
        ),
        is_stepwise=bool(is_shared or is_watched or tuning.difference),
    )
    floats = dict.fromkeys(set(Marks._fields) - {"opening"}, float)
    trail = columns(Trail, game.max_plies + 1, {"earned": float})
    depth = max(getattr(tuning, name) for name in _MINIMAX)
    return Rules(
        tuning,
        columns(Marks, nodes, floats),
        trail._replace(owners=np.zeros(game.actions, np.int64)),
        scripts,
        Prover(*minimax.new_memory(game, depth, _PROVER_ENTRIES), np.zeros(1, np.int64))
        if depth
        else None,
        None,
    )


def _scripts(game: Game[Any], text: str) -> np.ndarray:
    if text in ("", "game"):
        return np.zeros((game.macros if text else 0, 0), np.int64)
    names = {game.action_name(action): action for action in range(game.actions)}
    if not (lines := [line.split() for line in text.split(";") if line.strip()]):
        raise InputError(f"macros={text!r} holds no moves")
    scripts = np.full((len(lines), 1 + max(map(len, lines))), -1)
    for script, line in zip(scripts, lines, strict=True):
        for step, name in enumerate(line):
            if name not in names:
                raise unknown("move in macros:", name, names)
            script[step] = names[name]
    return scripts
