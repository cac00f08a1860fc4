"""The source of a user's function, and problems that point into it."""

import ast
import functools
import linecache
from pathlib import Path
from types import CodeType, FunctionType
from typing import NamedTuple
from weakref import WeakKeyDictionary

from arena.games.errors import RulesError
from arena.games.jit.reach import nested

UNSEEDED = (
    "this draws a random number that no seed repeats; let `player` give `arena.CHANCE`, with the "
    "outcomes as its legal actions"
)
_RESIZING = "append", "extend", "insert", "pop", "remove", "clear"
_TEXTS: WeakKeyDictionary[FunctionType, list[str]] = WeakKeyDictionary()


class Problem(NamedTuple):
    file: str
    line: int
    message: str
    """What is wrong, and what to write instead."""
    code: str = ""

    @classmethod
    def at(cls, function: FunctionType, line: int | None, message: str) -> "Problem":
        """At the function's first line, if no other is given."""
        line = line or function.__code__.co_firstlineno
        code = "".join(lines(function)[line - 1 : line]).strip()
        return cls(function.__code__.co_filename, line, message, code)

    def __str__(self) -> str:
        place = f"{Path(self.file).name}, line {self.line}: {self.message}"
        return f"{place}\n    {self.code}" if self.code else place


class RefusalError(RulesError):
    """All that keeps a game from being played, with one problem for each line."""

    problems: list[Problem]

    @classmethod
    def of(cls, heading: str, problems: list[Problem]) -> "RefusalError":
        first = sorted({problem[:2]: problem for problem in reversed(problems)}.values())
        refusal = cls("\n".join([heading, *map(str, first)]))
        refusal.problems = first
        return refusal


def definition(function: FunctionType) -> ast.FunctionDef | None:
    """A new tree of the function without its docstring, if its source is still to be had."""
    code, text = function.__code__, "".join(lines(function))
    if code not in _compiled(text, code.co_filename):
        return None
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            if (
                min([node.lineno, *(part.lineno for part in node.decorator_list)])
                == code.co_firstlineno
            ):
                if ast.get_docstring(node) is not None:
                    node.body[0] = ast.copy_location(ast.Pass(), node.body[0])
                return node
        elif isinstance(node, ast.Lambda) and _is_body_of(code, node.body):
            made = ast.parse(f"def _({ast.unparse(node.args)}): return {ast.unparse(node.body)}")
            return ast.increment_lineno(made.body[0], node.lineno - 1)  # type: ignore[return-value]
    return None


def _is_body_of(code: CodeType, body: ast.expr) -> bool:
    place = body.lineno, body.end_lineno, body.col_offset, body.end_col_offset
    return code.co_name == "<lambda>" and place in code.co_positions()


def may_resize(function: FunctionType) -> bool:
    """Whether it may change the length of a list that it has not made itself."""
    nodes = list(ast.walk(definition(function) or ast.Pass()))
    made, taken = set[str](), set[str]()
    for node in nodes:
        if isinstance(node, ast.Assign):
            is_new = isinstance(node.value, ast.List | ast.ListComp)
            (made if is_new else taken).update(map(ast.unparse, node.targets))
    own = {name for name in made - taken if name.isidentifier()}
    calls = (node for node in nodes if isinstance(node, ast.Attribute) and node.attr in _RESIZING)
    return ast.Delete in map(type, nodes) or any(ast.unparse(c.value) not in own for c in calls)


def statements(tree: ast.FunctionDef) -> list[ast.stmt]:
    """Compiled code refers to these by number, which an edit to a comment does not change."""
    return [n for n in ast.walk(tree) if isinstance(n, ast.stmt) and not isinstance(n, ast.Pass)]


def lines(function: FunctionType) -> list[str]:
    """Of its file, as they were when first asked for. The file may be edited and run again."""
    if function not in _TEXTS:
        linecache.checkcache(file := function.__code__.co_filename)
        _TEXTS[function] = linecache.getlines(file, function.__globals__)
    return _TEXTS[function]


@functools.lru_cache(8)
def _compiled(text: str, file: str) -> list[CodeType]:
    try:
        return list(nested(compile(text, file, "exec", dont_inherit=True)))
    except SyntaxError:
        return []
