"""A walk on a map that is drawn as text. The named maps are those of Sutton and Barto (2018)."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from arena.games.errors import InputError, unknown
from arena.games.game import CHANCE, OVER, Buffer, compiled
from arena.games.puzzles.chart import DIRECTIONS, ROCK, UNDECIDED, Slip, SlipperyChart
from arena.games.rng import stir
from arena.games.specs import Option, Spec

FLOOR, START, GOAL, HOLE, CLIFF = ".", "S", "G", "H", "^"
MAX_CELLS = 10_000
_SPELLINGS = str.maketrans({"F": FLOOR, "C": CLIFF, "…": 3 * FLOOR})
_LARGEST = 10**9


class Map(NamedTuple):
    drawing: str
    step: float = -1.0
    goal: float = 0.0
    hole: float = -100.0


MAPS = {
    "cliff_walk": Map("""
        ............
        ............
        ............
        S^^^^^^^^^^G
    """),
    "dyna_maze": Map("""
        .......#G
        ..#....#.
        S.#....#.
        ..#......
        .....#...
        .........
    """, step=0.0, goal=1.0),
    "random_walk": Map("H..S..G", step=0.0, goal=1.0, hole=0.0),
}  # fmt: skip


@dataclass
class Walk:
    cell: int
    total: float = 0.0
    intended: int = UNDECIDED


@compiled
class Gridworld(SlipperyChart[Walk]):
    """Gridworld: walk to the goal, on a textbook's map or one from a text file."""

    actions, objective_names = 4, ("return",)

    def __init__(
        self,
        *,
        map: Annotated[str, Option(f"{', '.join(MAPS)} or a file")] = "cliff_walk",
        step: Annotated[float | None, Option("The reward of each move", -_LARGEST, 0)] = None,
        goal: Annotated[float | None, Option("Added on reaching G", -_LARGEST, _LARGEST)] = None,
        hole: Annotated[float | None, Option("Added on reaching H", -_LARGEST, _LARGEST)] = None,
        cliff: Annotated[float, Option("Of a move onto ^, and so to S", -_LARGEST, 0)] = -100.0,
        slip: Slip = 0.0,
        limit: Annotated[int | None, Option("Moves in a game", 1, 500_000)] = None,
    ) -> None:
        """`map` is a name, or the drawing itself. The registry reads a file into that."""
        given: dict[str, Any] = {"step": step, "goal": goal, "hole": hole}
        chosen = MAPS.get(map, Map(map))._replace(
            **{name: value for name, value in given.items() if value is not None}
        )
        super().__init__(rows(chosen.drawing))
        prizes = {GOAL: chosen.goal, HOLE: chosen.hole}
        self.home = self.terrain.index(START)
        self.ways = 2 if len(self.terrain) == self.columns else 4
        self.payoffs = [
            float(cliff if kind == CLIFF else chosen.step + prizes.get(kind, 0))
            for kind in self.terrain
        ]
        self.landings = [self.home if kind == CLIFF else c for c, kind in enumerate(self.terrain)]
        self.endings = [kind in prizes for kind in self.terrain]
        self.slip, self.chance = float(slip), slip > 0
        self.max_plies = (limit or max(1000, 4 * len(self.terrain))) * (1 + self.chance)
        self.return_range = (-math.inf, max(0.0, *self.payoffs))
        self.observation_shape = (len(self.terrain),)

    def start(self) -> Walk:
        return Walk(self.home)

    def player(self, state: Walk) -> int:
        if self.endings[state.cell]:
            return OVER
        return 0 if state.intended == UNDECIDED else CHANCE

    def allows(self, state: Walk, action: int) -> bool:
        """A single row has only left and right."""
        return action >= self.actions - self.ways

    def apply(self, state: Walk, action: int) -> None:
        if self.chance and state.intended == UNDECIDED:
            state.intended = action
        else:
            reached = self.beyond(state.cell, action)
            state.cell, state.intended = self.landings[reached], UNDECIDED
            state.total += self.payoffs[reached]

    def returns(self, state: Walk, seat: int) -> float:
        return state.total

    def observe(self, state: Walk, seat: int, out: Buffer) -> None:
        out[state.cell] = 1

    def view_key(self, state: Walk, seat: int) -> int:
        return stir(1, state.cell)

    def action_name(self, action: int) -> str:
        return DIRECTIONS[action]


def map_file(spec: Spec, folder: Path = Path()) -> Path | None:
    """The file that a gridworld's spec names, if any."""
    name = spec.options.get("map") if spec.name == "gridworld" and not spec.file else None
    if name is None or name in MAPS:
        return None
    path = folder / Path(name).expanduser()
    if not name.strip(".") or (name.isidentifier() and not path.exists()):
        raise unknown("map", name, MAPS)
    return path


def rows(drawing: str) -> list[str]:
    """Without white space and blank lines, and with each kind of cell spelt one way."""
    lines = ("".join(line.split()) for line in drawing.upper().translate(_SPELLINGS).split("\n"))
    numbered = {number: line for number, line in enumerate(lines, 1) if line}
    found, kinds = list(numbered.values()), FLOOR + ROCK + START + GOAL + HOLE + CLIFF
    if (cells := sum(map(len, found))) > MAX_CELLS:
        raise InputError(f"the map has {cells:,} cells, and the limit is {MAX_CELLS:,}")
    for number, line in numbered.items():
        if strange := line.strip(kinds):
            problem = f"has {strange[0]!r}, but cells are {' '.join(kinds)}"
            raise InputError(f"line {number} of the map {problem}")
        if len(line) != len(found[0]):
            problem = f"has {len(line)} cells, and the first has {len(found[0])}"
            raise InputError(f"line {number} of the map {problem}")
    if (starts := "".join(found).count(START)) != 1:
        raise InputError(f"the map must have one {START}, where play starts, not {starts}")
    return found
