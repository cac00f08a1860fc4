"""What compiling for a CPU and for CUDA have in common."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

from numba import types
from numba.core import cgutils

from arena.games.errors import RulesError
from arena.games.game import Game
from arena.games.jit.backend import bitboards, containers, memory, methods, rules, states
from arena.games.jit.backend.attributes import Attributes
from arena.games.jit.backend.datatypes import RecordType
from arena.games.jit.backend.problems import marks, problem
from arena.games.jit.backend.rules import GAMES, RulesType
from arena.games.jit.backend.states import ForwardArray, forward
from arena.games.jit.backend.target import Target, new_array
from arena.games.jit.backend.translation import RECURSION, Translation
from arena.games.jit.kernel import among
from arena.games.jit.layout import Layout
from arena.games.jit.reach import Reach, is_users
from arena.games.jit.source import Problem, RefusalError, definition, statements


class Compiler:
    def __init__(self, target: Target, options: Callable[[Any], dict[str, Any]]) -> None:
        """`options` gives those of Numba for each function that is reached."""
        self.target, self._options = target, options
        self.known: set[object] = {among}
        self._translations: dict[str, Any] = {}
        target.extending.overload(among, jit_options=options(among), strict=False)(_among)
        self.attributes = Attributes(target, self.translated)
        bitboards.teach(target)
        containers.teach(target)
        methods.teach(target, options(methods.teach))
        states.teach(target, self.attributes)
        rules.teach(target, self.attributes)
        for helper in memory.HELPERS:
            self.declared(helper)

    def declared(self, function: Any) -> Any:
        if function not in self.known:
            self.known.add(function)
            self.target.extending.register_jitable(**self._options(function))(function)
        return function

    def declare(self, reach: Reach) -> None:
        for function in reach.functions:
            self.declared(function)

    def translated(self, function: FunctionType) -> Any:
        """What is compiled in place of a function. Without its source, it is compiled as it is."""
        if not is_users(function):
            return function
        name = function_digest(function)
        if name not in self._translations:
            self._translations[name] = self.target.extending.intrinsic(_recursion)
            try:
                tree = definition(function)
                made = Translation(self, function, name).of(tree) if tree else function
            finally:
                del self._translations[name]
            self._translations[name] = self.declared(made)
        return self._translations[name]

    def rules_type(self, game: Game[Any]) -> RulesType:
        layout = Layout.of(game)
        GAMES[layout.digest] = game
        self.declare(layout.reach)
        return RulesType(layout.digest)

    def entrance(self, kind: RulesType | None) -> Any:
        """An intrinsic that puts any game before the arguments, and sees packed words as states."""
        target = self.target

        @target.extending.intrinsic
        def enter(context, given):
            if kind is None:
                return forward(given)(given), lambda context, builder, signature, args: args[0]
            state = RecordType(Layout.of(GAMES[kind.digest]).kind)
            slots = ForwardArray(types.Array(state, 1, "C"))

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


def _recursion(typing, *args):
    raise problem(RECURSION)


def function_digest(function: FunctionType) -> str:
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return Reach(None, [function, *(cls.__name__ for cls in cells if type(cls) is type)]).digest[
        :20
    ]


def users_functions(game: Game[Any]) -> dict[str, FunctionType]:
    """By their digests, as compiled code refers to them."""
    return {function_digest(f): f for f in Layout.of(game).reach.functions if is_users(f)}


def line_of(function: FunctionType, statement: int) -> int:
    tree = definition(function)
    lines = [each.lineno for each in statements(tree)] if tree else []
    return lines[statement - 1] if statement <= len(lines) else function.__code__.co_firstlineno


def problems_in(error: Exception, game: Game[Any]) -> list[Problem]:
    """All that the error tells of, with their lines in the game's files."""
    functions = users_functions(game)
    return [
        Problem.at(functions[name], line_of(functions[name], statement), message)
        for message, name, statement in marks(error)
        if message and name in functions
    ]


def refusal(error: Exception, game: Game[Any]) -> RulesError:
    problems = Layout.of(game).problems + problems_in(error, game)
    heading = f"{type(game).__name__} cannot be compiled"
    if not problems:
        return RulesError(
            f"{heading}: each of its methods must take the arguments of the contract and, on every "
            "path, give the kind of value that the contract asks for"
        )
    return RefusalError.of(f"{heading}:", problems)
