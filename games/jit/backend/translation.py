"""Rewrites a user's function into one that Numba compiles, and that means what it does in Python.

The new function's line numbers are the numbers of the old one's statements, and its file is named
by its digest, so machine code does not depend on where in which file a function stands.
"""

import ast
import builtins
import copy
import inspect
import textwrap
from enum import Enum, EnumType
from types import FunctionType, ModuleType

import numpy as np
from numba.core import registry

from arena.games.jit.backend import expressions, operations, syntax
from arena.games.jit.backend.attributes import is_native
from arena.games.jit.backend.memory import Memory
from arena.games.jit.backend.problems import SPELL_OUT, problem
from arena.games.jit.backend.rules import inherited
from arena.games.jit.backend.states import setter
from arena.games.jit.inference import constant_kind
from arena.games.jit.kinds import Record
from arena.games.jit.reach import is_library, is_users
from arena.games.jit.source import UNSEEDED, statements

_RANDOM = "random", "_random", "secrets", "uuid", "numpy.random"
_UNSUPPORTED = {
    ast.Global: "the rules may not change a global; keep whatever changes in the state",
    ast.Import: "an import inside the rules is not compiled; move it to the top of the file",
    ast.ImportFrom: "an import inside the rules is not compiled; move it to the top of the file",
    ast.ClassDef: "a class inside the rules is not compiled; move it to the top of the file",
    ast.With: "`with` is not compiled; do this outside the rules",
}
RECURSION = "a function that calls itself is not compiled; loop over a list of what is left to do"
_ESCAPE = "a copy of the state ends with its function; let the caller copy, and change that here"
_HELPERS = {
    "_snapshot": operations.snapshot,
    "_some": operations.some,
    "_read_only": operations.read_only,
    "_numpy": np,
}
_DTYPES = {"int": "int64", "float": "float64", "bool": "bool_"}
_OF_MANY = "array", "zeros", "ones", "empty", "full", "concatenate", "stack", "hstack", "vstack"
"""NumPy's functions whose first argument is not an array."""
_MISSING = object()


def file_name(digest):
    return f"<rules {digest}>"


class Translation(ast.NodeTransformer):
    """Of one function. Comprehensions and inner functions become functions beside it."""

    def __init__(self, compiler, function, digest):
        self._compiler, self._function, self._digest = compiler, function, digest
        # Stored code imports its functions' modules by name, which a user's file does not keep.
        self._scope = {"__name__": __name__}
        self._locals = set()
        self._inner = {}
        """Each inner function, and the variables around it that it is handed first."""
        self._statement, self._self = 1, ""

    def of(self, tree):
        for number, statement in enumerate(statements(tree), 1):
            statement.number = number
        for choice in list(syntax.choices_only_read(tree)):
            if isinstance(choice, ast.IfExp):
                choice.body, choice.orelse = map(_read_only, (choice.body, choice.orelse))
            else:
                choice.values = list(map(_read_only, choice.values))
        assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign)]
        self._copies = {ast.unparse(n.targets[0]) for n in assignments if syntax.is_copy(n.value)}
        self._self = next((arg.arg for arg in tree.args.args), "")
        made = self._define(tree)
        made.__defaults__ = self._function.__defaults__
        made.__kwdefaults__ = self._function.__kwdefaults__
        return made

    def _define(self, tree):
        outer = self._locals, self._inner
        self._locals, self._inner = syntax.bound(tree), dict(self._inner)
        tree.name = f"{tree.name}_{self._digest}_{len(self._scope)}"
        tree.decorator_list, tree.returns = [], None
        tree.args.defaults = [ast.Constant(None)] * len(tree.args.defaults)
        tree.args.kw_defaults = [None] * len(tree.args.kw_defaults)
        for arg in ast.walk(tree.args):
            arg.annotation = None
        first = self._statement
        tree.body = syntax.with_snapshots(tree.body, tree)
        tree.body = [new for statement in tree.body for new in self.visit(statement)]
        self._locals, self._inner = outer
        module = syntax.numbered(ast.Module([tree], []), first)
        exec(compile(module, file_name(self._digest), "exec"), self._scope)
        return self._compiler.declared(self._scope[tree.name])

    def _global(self, value):
        self._scope[name := f"_global{len(self._scope)}"] = value
        return ast.Name(name, ast.Load())

    def _call(self, function, *args):
        return ast.Call(self._global(function), list(args), [])

    def _problem(self, message):
        place = self._digest, self._statement

        def refuse(typing):
            raise problem(message, *place)

        return self._call(self._compiler.target.extending.intrinsic(refuse))

    # Statements

    def visit(self, node):
        if not isinstance(node, ast.stmt):
            return super().visit(node)
        outer, self._statement = self._statement, getattr(node, "number", self._statement)
        if message := _UNSUPPORTED.get(type(node)):
            names = [ast.Name(name, ast.Store()) for name in sorted(syntax.bound(node)) or ["_"]]
            made = ast.Assign(names, self._problem(message))
        else:
            made = super().visit(node)
        made = [
            syntax.numbered(each, self._statement)
            for each in (made if type(made) is list else [made])
        ]
        self._statement = outer
        return made

    def _rewritten(self, source):
        return [new for statement in ast.parse(source).body for new in self.visit(statement)]

    def _temporary(self):
        self._locals.add(name := f"_value{len(self._locals)}")
        return name

    def visit_AnnAssign(self, node):
        return self.visit(ast.Assign([node.target], node.value)) if node.value else ast.Pass()

    def visit_Assign(self, node):
        target, *others = node.targets
        if isinstance(node.value, ast.Lambda) and isinstance(target, ast.Name) and not others:
            return self.visit(syntax.as_definition(target.id, node.value))
        is_stored = all(map(syntax.is_in_field, node.targets))
        value = self.visit(syntax.as_tuples(node.value) if is_stored else node.value)
        if not others:
            return self._assign(target, value)
        held = self._temporary()
        made = [ast.Assign([ast.Name(held, ast.Store())], value)]
        return made + [s for t in node.targets for s in self._assign(t, ast.Name(held, ast.Load()))]

    def _assign(self, target, value):
        if isinstance(target, ast.Attribute):
            set_field = setter(self._compiler.target, target.attr)
            return [ast.Expr(self._call(set_field, self.visit(target.value), value))]
        if ast.Starred in (kinds := list(map(type, getattr(target, "elts", ())))):
            items, star = self._temporary(), kinds.index(ast.Starred)
            after = star + 1 - len(kinds)
            places = [*range(star), f"{star}:{after or ''}", *range(after, 0)]
            parts = (ast.unparse(each).removeprefix("*") for each in target.elts)
            source = "; ".join(f"{p} = {items}[{at}]" for p, at in zip(parts, places, strict=True))
            start = ast.Assign([ast.Name(items, ast.Store())], self._call(list, value))
            return [start, *self._rewritten(source)]
        if not isinstance(target, ast.Tuple | ast.List) or not syntax.stores_in_memory(target):
            return [ast.Assign([self.visit(target)], value)]
        # In a swap, the first store would change what the second reads.
        names = [self._temporary() for _ in target.elts]
        made = [
            ast.Assign([ast.Tuple([ast.Name(n, ast.Store()) for n in names], ast.Store())], value)
        ]
        values = [ast.Name(self._temporary(), ast.Load()) for _ in names]
        for name, each, kept in zip(names, target.elts, values, strict=True):
            part = ast.Name(name, ast.Load())
            part = self._call(operations.snapshot, part) if syntax.stores_in_memory(each) else part
            made.append(ast.Assign([ast.Name(kept.id, ast.Store())], part))
        return made + [
            s for pair in zip(target.elts, values, strict=True) for s in self._assign(*pair)
        ]

    def visit_AugAssign(self, node):
        if not isinstance(node.target, ast.Attribute):
            return self.generic_visit(node)
        owner, value, name = self._temporary(), self._temporary(), node.target.attr
        change = ast.unparse(ast.AugAssign(ast.Name(value), node.op, node.value))
        start = f"{owner} = {ast.unparse(node.target.value)}; {value} = {owner}.{name}"
        return self._rewritten(f"{start}; {change}; {owner}.{name} = {value}")

    def visit_Expr(self, node):
        match node.value:
            case ast.Call(ast.Attribute(items, "sort"), [], named) if "key" in [
                k.arg for k in named
            ]:
                text, options = ast.unparse(items), ", ".join(map(ast.unparse, named))
                return self._rewritten(f"{text}[:] = sorted({text}, {options})")
        return self.generic_visit(node)

    def visit_Match(self, node):
        if (chain := syntax.as_conditions(node, subject := self._temporary())) is None:
            return ast.Expr(self._problem("this pattern is not compiled; use `if` and `elif`"))
        start = self._rewritten(f"{subject} = {ast.unparse(node.subject)}")
        return start + [new for statement in chain for new in self.visit(statement)]

    def visit_Try(self, node):
        if all(
            not each.name and (not each.type or self._static(each.type) is Exception)
            for each in node.handlers
        ):
            return self.generic_visit(node)
        advice = "catching one kind of exception is not compiled; test with `if` beforehand"
        return [ast.Expr(self._problem(advice)), *(s for n in node.body for s in self.visit(n))]

    def visit_Return(self, node):
        is_copy = syntax.is_copy(node.value) or getattr(node.value, "id", None) in self._copies
        return ast.Return(self._problem(_ESCAPE)) if is_copy else self.generic_visit(node)

    def visit_Raise(self, node):
        """The exception's class must be one that stored code can find again."""
        is_call = isinstance(node.exc, ast.Call)
        cls = self._static(node.exc.func if is_call else node.exc)
        if not isinstance(cls, type):
            return node
        base = next(each for each in cls.__mro__ if each.__module__ == "builtins")
        text = syntax.message(node.exc.args[0]) if is_call and node.exc.args else cls.__name__
        return ast.Raise(self._call(base, ast.Constant(text)))

    def visit_Assert(self, node):
        return ast.Assert(
            self.visit(node.test), node.msg and ast.Constant(syntax.message(node.msg))
        )

    def visit_FunctionDef(self, node):
        if node.args.defaults or any(isinstance(n, ast.Nonlocal) for n in ast.walk(node)):
            self._locals |= syntax.bound(node)
            return self.generic_visit(node)  # Numba inlines it.
        if any(isinstance(n, ast.Name) and n.id == node.name for n in ast.walk(node)):
            return ast.Assign([ast.Name(node.name, ast.Store())], self._problem(RECURSION))
        name = node.name
        self._inner[name] = self._lifted(node)
        return ast.Pass()

    def _lifted(self, tree):
        used = syntax.free(tree)
        handed = {name for each in used & self._inner.keys() for name in self._inner[each][1]}
        if "super" in used:
            used.add(self._self)
        captured = sorted(used & self._locals - self._inner.keys() | handed)
        tree.args.args[:0] = map(ast.arg, captured)
        return self._define(tree), captured

    def _call_lifted(self, lifted, args=(), keywords=()):
        function, captured = lifted
        args = [*(ast.Name(name, ast.Load()) for name in captured), *map(self.visit, args)]
        return ast.Call(self._global(function), args, list(map(self.visit, keywords)))

    # Expressions

    def _loop(self, loop):
        tree = ast.parse(f"def loop():\n{textwrap.indent(loop.source, ' ')}").body[0]
        return self._call_lifted(self._lifted(tree))

    def _comprehension(self, node):
        return self._loop(expressions.collected(syntax.with_own_variables(node)))

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension  # noqa: N815

    def visit_Call(self, node):
        function = self._static(node.func)
        match node.func:
            case ast.Lambda():
                return self._call_lifted(
                    self._lifted(syntax.as_definition("_", node.func)), node.args
                )
            case ast.Name(name) if name in self._inner:
                return self._call_lifted(self._inner[name], node.args, node.keywords)
            case ast.Attribute(ast.Call(ast.Name("super")), name):
                cls = self._static(ast.Name("__class__")).__name__
                owner = ast.Name(self._self, ast.Load())
                node.func = ast.Attribute(owner, inherited(cls, name), ast.Load())
            case ast.Attribute(mapping, "items") if not node.args:
                text = ast.unparse(mapping)
                return self._expression(f"zip({text}.keys(), {text}.values())")
            case ast.Attribute(ast.Name(owner), name) if owner == self._self:
                if self._function.__qualname__.endswith(f".{name}"):
                    return self._problem(RECURSION)
        if function is self._function:
            return self._problem(RECURSION)
        if isinstance(function, EnumType) and len(node.args) == 1:
            index = ast.Attribute(self._constant([m.value for m in function]), "index", ast.Load())
            found = ast.Call(index, [self.visit(node.args[0])], [])
            return ast.Subscript(self._constant(function), found, ast.Load())
        if function is copy.deepcopy:
            return self._call(operations.snapshot, self.visit(node.args[0]))
        args = [syntax.with_own_variables(arg) for arg in node.args]
        named = {keyword.arg: keyword.value for keyword in node.keywords}
        if made := callable(function) and expressions.call(function, args, named):
            return (
                self._loop(made) if isinstance(made, expressions.Loop) else self._expression(made)
            )
        if _module_of(function) == "numpy" or getattr(node.func, "attr", None) == "astype":
            node.args = list(map(self._as_dtype, node.args))
            for keyword in node.keywords:
                keyword.value = self._as_dtype(keyword.value)
        self.generic_visit(node)
        if _module_of(function) == "numpy" and node.args and function.__name__ not in _OF_MANY:
            node.args[0] = self._call(operations.as_array, node.args[0])
        return node

    def _as_dtype(self, node):
        """Numba does not take Python's own types for NumPy's."""
        is_builtin = getattr(node, "id", None) in _DTYPES and node.id not in self._locals
        return ast.parse(f"_numpy.{_DTYPES[node.id]}", mode="eval").body if is_builtin else node

    def _expression(self, source):
        return self.visit(ast.parse(source, mode="eval").body)

    def visit_Compare(self, node):
        operands = [node.left, *node.comparators]
        is_ordering = all(type(op) in (ast.Lt, ast.LtE, ast.Gt, ast.GtE) for op in node.ops)
        if is_ordering or any(
            type(n) is ast.NamedExpr for o in operands[1:-1] for n in ast.walk(o)
        ):
            return self.generic_visit(node)
        pairs = zip(operands, node.ops, operands[1:], strict=False)
        tests = [self._test(copy.deepcopy(a), op, copy.deepcopy(b)) for a, op, b in pairs]
        return tests[0] if len(tests) == 1 else ast.BoolOp(ast.And(), tests)

    def _test(self, left, op, right):
        is_none = isinstance(right, ast.Constant) and right.value is None
        if isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Set):
            right = ast.Tuple(right.elts, ast.Load())  # Which needs no memory.
        if isinstance(op, ast.Eq | ast.NotEq):
            right = syntax.as_tuples(right)
        left, right = self.visit(left), self.visit(right)
        if isinstance(op, ast.In | ast.NotIn):
            test = self._call(operations.contains, right, left)
        elif isinstance(op, ast.Eq | ast.NotEq) or (
            isinstance(op, ast.Is | ast.IsNot) and not is_none
        ):
            return self._call(
                operations.equal if type(op) in (ast.Eq, ast.Is) else operations.unequal,
                left,
                right,
            )
        else:
            return ast.Compare(left, [op], [right])
        return test if isinstance(op, ast.In) else ast.UnaryOp(ast.Not(), test)

    def visit_List(self, node):
        is_new = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if is_new and self._compiler.target.name == "cuda":
            return self._problem("this needs new memory")
        return self.generic_visit(node)

    visit_Set = visit_Dict = visit_List  # noqa: N815

    def visit_FormattedValue(self, node):
        if node.format_spec or node.conversion >= 0:
            advice = "formatting is not compiled; leave it to `text`, and keep numbers in the rules"
            return ast.FormattedValue(self._problem(advice), -1)
        return self.generic_visit(node)

    def visit_Yield(self, node):
        return self._problem("`yield` is not compiled; collect the items in a list and return it")

    visit_YieldFrom = visit_Yield  # noqa: N815

    def visit_Name(self, node):
        value = self._static(node) if isinstance(node.ctx, ast.Load) else _MISSING
        if value is not _MISSING:
            return self._constant(value)
        if node.id not in self._locals:
            return self._problem(f"`{node.id}` is not defined")
        return node

    def visit_Attribute(self, node):
        value = self._static(node) if isinstance(node.ctx, ast.Load) else _MISSING
        return self.generic_visit(node) if value is _MISSING else self._constant(value)

    def _static(self, node):
        """The value of a global, or of a dotted name that begins with one."""
        if isinstance(node, ast.Attribute):
            owner = self._static(node.value)
            is_holder = isinstance(owner, ModuleType | type | Enum) or _is_random(owner)
            is_holder = is_holder or isinstance(constant_kind(owner)[0], Record)
            found = getattr(owner, node.attr, _MISSING) if is_holder else _MISSING
            return _MISSING if inspect.ismethod(found) and not _is_random(found) else found
        if not isinstance(node, ast.Name) or node.id in self._locals:
            return _MISSING
        code, cells = self._function.__code__, self._function.__closure__ or ()
        if node.id in code.co_freevars:
            return cells[code.co_freevars.index(node.id)].cell_contents
        if node.id in _HELPERS:
            return _HELPERS[node.id]
        return self._function.__globals__.get(node.id, getattr(builtins, node.id, _MISSING))

    def _constant(self, value):
        compiler = self._compiler
        if _is_random(value):
            return self._problem(UNSEEDED)
        if isinstance(value, EnumType):
            value = list(value)
        elif isinstance(value, type) and is_users(value) and not issubclass(value, tuple):
            return self._problem(
                f"the rules cannot create a {value.__name__}; make it a NamedTuple, or change the "
                "fields of one that is in the state"
            )
        value = getattr(value, "py_func", value)
        if isinstance(value, FunctionType) and not is_library(value.__module__):
            return self._global(compiler.translated(value))
        if callable(value) and not _is_known_to_numba(value):
            name = getattr(value, "__name__", type(value).__name__)
            return self._problem(f"`{name}` is not compiled; {SPELL_OUT}")
        if is_native(value) or isinstance(value, ModuleType):
            return self._global(value)

        def get(typing):
            def build(context, builder, signature, args):
                memory = Memory(compiler.target, context, builder)
                return compiler.attributes.lower_constant(memory, value)

            return compiler.attributes.constant_type(typing, value)(), build

        return self._call(compiler.target.extending.intrinsic(get))


def _read_only(node):
    """So that a list of the state and a new list can be the two sides of a choice."""
    name = ast.copy_location(ast.Name("_read_only", ast.Load()), node)
    return ast.copy_location(ast.Call(name, [node], []), node)


def _module_of(value):
    if value is _MISSING:
        return ""
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return module or type(getattr(value, "__self__", value)).__module__


def _is_known_to_numba(function):
    if isinstance(function, type) and issubclass(function, Exception):
        return True
    try:
        registry.cpu_target.typing_context.resolve_value_type(function)
    except ValueError:
        return False
    return True


def _is_random(value):
    return f"{_module_of(value)}.".startswith(tuple(f"{name}." for name in _RANDOM))
