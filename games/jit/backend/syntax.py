"""Questions about a function's syntax tree, and small changes to it."""

import ast
import copy

from arena.games.jit.backend import expressions


def is_copy(node):
    """Of a state, as in `self.copy(state)`. It lies on the stack."""
    match node:
        case ast.Call(ast.Attribute(ast.Name(owner), "copy"), [_]):
            return owner not in ("copy", "np", "numpy")
    return False


def message(node):
    return node.value if isinstance(node, ast.Constant) else ast.unparse(node)


def as_definition(name, function):
    return ast.parse(
        f"def {name}({ast.unparse(function.args)}): return {ast.unparse(function.body)}"
    ).body[0]


def _own_nodes(tree):
    """Those in the scope of a function or statement, and not in any inner one."""
    for node in ast.iter_child_nodes(tree):
        yield node
        if not isinstance(node, (ast.FunctionDef, ast.Lambda, *expressions.COMPREHENSIONS)):
            yield from _own_nodes(node)


def bound(tree):
    names = set()
    for node in _own_nodes(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name):
                names.add(name)
            case ast.MatchAs(name=str(name)) | ast.ExceptHandler(name=str(name)):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
    return names


def free(node):
    """The names that it takes from the scope around it."""
    if isinstance(node, ast.Name):
        return {node.id}
    names = {name for child in ast.iter_child_nodes(node) for name in free(child)}
    if isinstance(node, expressions.COMPREHENSIONS):
        own = {name for each in node.generators for name in free(each.target)}
        return names - own | free(node.generators[0].iter)
    return names - bound(node) if isinstance(node, ast.FunctionDef | ast.Lambda) else names


def with_own_variables(node):
    """A comprehension's variables get new names, since its first iterable may use the old ones."""
    if not isinstance(node, expressions.COMPREHENSIONS):
        return node
    node = copy.deepcopy(node)
    targets = [part for each in node.generators for part in ast.walk(each.target)]
    own = {part.id for part in targets if isinstance(part, ast.Name)}
    outside = set(ast.walk(node.generators[0].iter))
    taken = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    suffix = "_" * max(len(name) - len(name.rstrip("_")) + 1 for name in taken)
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and part.id in own and part not in outside:
            part.id += suffix
        elif isinstance(part, ast.arg) and part.arg in own and part not in outside:
            part.arg += suffix
    return node


def as_tuples(node):
    """For a value that is only read. A tuple needs no memory, and an empty one no type of item."""
    match node:
        case ast.List(items) | ast.Tuple(items) if ast.Starred not in map(type, items):
            return ast.Tuple(list(map(as_tuples, items)), ast.Load())
        case ast.Dict([]):
            return ast.Tuple([], ast.Load())
        case ast.ListComp(ast.List([]), generators):
            return ast.ListComp(ast.Tuple([], ast.Load()), generators)
    return node


def as_conditions(node, subject):
    """A `match` on the variable `subject` as a chain of `if`, or None if it looks into objects."""
    chain = []
    for case in reversed(node.cases):
        bindings = []
        if (test := _matches(case.pattern, subject, bindings)) is None:
            return None
        guard = f" and ({ast.unparse(case.guard)})" if case.guard else ""
        source = (
            "".join(f"{name} = {value}\n" for name, value in bindings) + f"if {test}{guard}: pass"
        )
        *before, branch = ast.parse(source).body
        branch.body, branch.orelse = case.body, chain
        chain = [*before, branch] if test != "True" or guard else [*before, *case.body]
    return chain


def _matches(pattern, subject, bindings):
    match pattern:
        case ast.MatchValue(value):
            return f"{subject} == {ast.unparse(value)}"
        case ast.MatchSingleton(value):
            return f"{subject} is {value}"
        case ast.MatchAs(inner, name):
            bindings += [(name, subject)] if name else []
            return _matches(inner, subject, bindings) if inner else "True"
        case ast.MatchOr(patterns):
            tests, joint = [_matches(each, subject, bindings) for each in patterns], " or "
        case ast.MatchSequence(patterns):
            parts = [_matches(p, f"{subject}[{i}]", bindings) for i, p in enumerate(patterns)]
            tests, joint = [f"len({subject}) == {len(patterns)}", *parts], " and "
        case _:
            return None
    return None if None in tests else f"({joint.join(tests)})"


def choices_only_read(tree):
    """The branches of each `a if c else b` and `a or b` whose value is not changed or passed on."""
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}

    def is_read(node):
        match parents[node]:
            case ast.Assign([ast.Name(name)], value) if value is node:
                uses = (n for n in parents if isinstance(n, ast.Name) and n.id == name)
                return not isinstance(node, ast.Name) and all(
                    is_read(n) for n in uses if isinstance(n.ctx, ast.Load)
                )
            case ast.Call(ast.Name(name)):
                return name in ("len", "sum", "min", "max", "sorted", "list", "enumerate")
            case ast.Subscript(ctx=context):
                return isinstance(context, ast.Load)
        return isinstance(parents[node], ast.Compare | ast.For | ast.comprehension)

    for node in parents:
        if isinstance(node, ast.IfExp | ast.BoolOp) and is_read(node):
            yield node


def is_in_field(target):
    """Whether it is a field, or one item within a field."""
    if isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
        return is_in_field(target.value)
    return isinstance(target, ast.Attribute)


def stores_in_memory(target):
    return any(isinstance(node, ast.Attribute | ast.Subscript) for node in ast.walk(target))


def with_snapshots(body, function, held=None):
    """After `old = s.row`, a store to `s.row` must not change `old`, so that is copied first."""
    held, made = dict(held or {}), []
    for statement in body:
        if isinstance(statement, ast.Assign):
            pairs = [
                pair for target in statement.targets for pair in _pairs(target, statement.value)
            ]
            places = {ast.unparse(target) for target, _ in pairs if stores_in_memory(target)}
            for name in [name for name, place in held.items() if place in places]:
                if _is_used_after(name, statement, function):
                    made += ast.parse(f"{name} = _snapshot({name})").body
                    made[-1].number = getattr(statement, "number", 1)
                del held[name]
            for target, value in pairs:
                if isinstance(target, ast.Name):
                    held[target.id] = value and ast.unparse(value)
        elif not isinstance(statement, ast.FunctionDef):
            for part in ("body", "orelse"):
                if inner := getattr(statement, part, None):
                    setattr(statement, part, with_snapshots(inner, function, held))
        made.append(statement)
    return made


def _pairs(target, value):
    if not isinstance(target, ast.Tuple | ast.List):
        return [(target, value)]
    is_even = isinstance(value, ast.Tuple) and len(value.elts) == len(target.elts)
    values = value.elts if is_even else [None] * len(target.elts)
    return [pair for each in zip(target.elts, values, strict=True) for pair in _pairs(*each)]


def _is_used_after(name, statement, function):
    uses = (n for n in ast.walk(function) if isinstance(n, ast.Name) and n.id == name)
    return any(
        (n.lineno, n.col_offset) > (statement.end_lineno, statement.end_col_offset) for n in uses
    )


def numbered(tree, number):
    """Give a line number to each node that has none of ours yet."""
    if not getattr(tree, "is_numbered", False):
        tree.is_numbered = isinstance(tree, ast.stmt)
        if "lineno" in tree._attributes:
            tree.lineno = tree.end_lineno = number
            tree.col_offset = tree.end_col_offset = 0
        for child in ast.iter_child_nodes(tree):
            numbered(child, number)
    return tree
