"""What compiling for a CPU and for CUDA have in common."""

import hashlib
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import types
from numba.core import cgutils

from arena.games.game import RULES, Game
from arena.games.jit.backend import bitboards, rules, states
from arena.games.jit.backend.rules import GAMES, RulesType
from arena.games.jit.backend.states import ForwardArray, forward, state_type
from arena.games.jit.backend.target import Target, new_array
from arena.games.jit.kernel import among
from arena.games.jit.layout import Layout
from arena.games.jit.reach import Reach


class Compiler:
    def __init__(self, target: Target, options: Callable[[Any], dict[str, Any]]) -> None:
        """`options` gives those of Numba for each function that is reached."""
        self.target, self._options = target, options
        self.declared: set[object] = {among}
        target.extending.overload(among, jit_options=options(among), strict=False)(_among)
        for part in (bitboards, states, rules):
            part.teach(target)

    def declare(self, reach: Reach) -> None:
        for function in reach.functions - self.declared:
            self.declared.add(function)
            self.target.extending.register_jitable(**self._options(function))(function)

    def rules_type(self, game: Game[Any]) -> RulesType:
        layout = Layout(game)
        methods = [*RULES, *["key"] * game.defines("key")]
        reach = Reach(game, (getattr(game, name).__func__ for name in methods))
        traits = [getattr(game, name) for name in Game.__annotations__]  # Kernels read these too.
        name = digest(reach.digest, layout.fields, layout.size, traits)
        GAMES[name] = game, layout
        self.declare(reach)
        return RulesType(name)

    def entrance(self, kind: RulesType | None) -> Any:
        """An intrinsic that puts any game before the arguments, and sees packed words as states."""
        target = self.target

        @target.extending.intrinsic
        def enter(context, given):
            if kind is None:
                return forward(given)(given), lambda context, builder, signature, args: args[0]
            slots = ForwardArray(types.Array(state_type(GAMES[kind.digest][1]), 1, "C"))

            def build(context, builder, signature, args):
                words, *rest = cgutils.unpack_tuple(builder, args[0])
                packed = context.make_array(given[0])(context, builder, words)
                count = builder.extract_value(packed.shape, 0)
                view = new_array(target, context, builder, slots, packed.data, count)
                values = [context.get_dummy_value(), view, *rest]
                return context.make_tuple(builder, signature.return_type, values)

            return types.Tuple([kind, slots, *forward(given)[1:]])(given), build

        return enter


def _among(items, item):
    def scan(items, item):
        is_found = False
        for i in range(len(items)):
            is_found |= items[i] == item
        return is_found

    return scan


def digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:20]


def explain(error: Exception, game: Game[Any]) -> str:
    """The cause and its place in the game's file, out of Numba's pages of context."""
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    innermost = re.split(r"Error: Failed in .*", text)[-1]
    lines = [line.strip() for line in innermost.splitlines() if line.strip()]
    cause = " ".join(lines[:2]) if lines[0].startswith("No implementation") else lines[0]
    file = Path(inspect.getfile(game.apply)).name
    place = re.search(re.escape(file) + r'(?:", line | \()(\d+)', text)
    where = f" at {file}, line {place[1]}" if place else ""
    return f"{type(game).__name__} leaves Numba's subset{where}: {cause:.200}"
