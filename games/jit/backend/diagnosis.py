"""Finds all that keeps a function from compiling, and says it in Python's words."""

import re

from numba import types
from numba.core import compiler, errors, targetconfig, typeinfer, utils

from arena.games.jit.backend import operations
from arena.games.jit.backend.datatypes import describe
from arena.games.jit.backend.problems import SPELL_OUT, mark, marks

_FILE = re.compile(r"<rules (\w+)>")
_OPERATORS = utils.OPERATORS_TO_BUILTINS | {
    operations.equal: "==",
    operations.unequal: "!=",
    operations.contains: "in",
}


def digest_of(file):
    """Of the user's function whose translation has this file name, if any has."""
    found = _FILE.fullmatch(file)
    return found and found[1]


class Pipeline(compiler.Compiler):
    """Numba stops at the first error in the first function. This goes on to the rest."""

    def compile_extra(self, function):
        try:
            return super().compile_extra(function)
        except errors.ForceLiteralArg:
            raise
        except Exception as error:
            digest = digest_of(function.__code__.co_filename)
            with targetconfig.ConfigStack().enter(
                self.state.flags.copy()
            ):  # Callees inherit these.
                found = list(_problems(self.state, error, digest))
            if not found:
                raise
            raise errors.TypingError(" ".join(mark(*each) for each in found)) from error


def _problems(state, error, digest):
    """Those of the function itself count only if a user wrote it."""
    failures = _failures(state) or [(error, None, None)]
    for failure, constraint, inference in failures:
        line = getattr(getattr(failure, "loc", None), "line", None) or 1
        found = marks(failure)
        placed = [each for each in found if each[1]]
        if placed or not digest:
            yield from placed or found
        elif found:
            yield found[0][0], digest, line
        else:
            yield _message(failure, constraint, inference), digest, line


def _failures(state):
    """What depends on a failure has no type, and so does not fail in turn."""
    if state.func_ir is None or state.typemap is not None:
        return []
    inference = typeinfer.TypeInferer(state.typingctx, state.func_ir, errors.WarningsFixer(Warning))
    target = state.targetctx.target
    try:
        with state.typingctx.callstack.register(target, inference, state.func_id, state.args):
            for index, pair in enumerate(zip(state.func_ir.arg_names, state.args, strict=True)):
                inference.seed_argument(pair[0], index, pair[1])
            inference.build_constraint()
            failures, before = [], None
            while before != (before := inference.get_state_token()):
                failures = [
                    f for c in inference.constraints.constraints for f in _failure(c, inference)
                ]
            return failures
    except errors.NumbaError:
        return []


def _failure(constraint, inference):
    try:
        constraint(inference)
    except errors.ForceLiteralArg:
        pass
    except Exception as error:
        error.loc = constraint.loc
        if not str(error).startswith("Undecided type"):
            yield error, constraint, inference


def _message(error, constraint, inference):
    def kind(variable):
        found = inference.typevars[getattr(variable, "name", variable)]
        return found.getone() if found.defined else types.undefined

    def kinds(*variables):
        return " and ".join(describe(kind(variable)) for variable in variables) or "nothing"

    text = str(error)
    if "unify return type" in text:
        return "the function returns values of different kinds; keep to one, such as -1 for none"
    if "Cannot unify" in text:
        variable = re.search(r"Cannot unify .* for '([a-zA-Z]\w*)", text)
        return (
            f"{f'`{variable[1]}`' if variable else 'this'} holds values of different kinds; "
            "keep to one. To mix a list of the state with new lists, copy it with `list(...)`"
        )
    if "imprecise type" in text or "undefined" in text:
        return "nothing is ever put in this empty list, set or dict, so its items have no kind"
    if "re-entrant" in text or "recursion" in text:
        return "functions that call each other are not compiled; loop over a list of what is left"
    match constraint:
        case typeinfer.GetAttrConstraint():
            return f"`.{constraint.attr}` of {kinds(constraint.value)} is not compiled; {SPELL_OUT}"
        case typeinfer.StaticGetItemConstraint() | typeinfer.IntrinsicCallConstraint() if (
            _is_indexing(constraint)
        ):
            operands = getattr(constraint, "args", None) or [constraint.value, constraint.index_var]
            return _indexing(*(kind(each) if each else types.int64 for each in operands))
        case typeinfer.SetItemConstraint() | typeinfer.StaticSetItemConstraint():
            return (
                f"{kinds(constraint.value)} cannot be stored in {kinds(constraint.target)} here; "
                "a list's items are of one kind, an index is an integer, and constants stay"
            )
        case typeinfer.IntrinsicCallConstraint(func="getiter") | typeinfer.ExhaustIterConstraint():
            return "this cannot be looped over or unpacked; use a list whose items are of one kind"
        case typeinfer.IntrinsicCallConstraint():
            name = _OPERATORS.get(constraint.func, "this operation")
            return f"`{name}` on {kinds(*constraint.args)} is not compiled; {SPELL_OUT}"
        case typeinfer.CallConstraint():
            key = getattr(kind(constraint.func), "typing_key", None)
            name = _OPERATORS.get(key) or getattr(key, "__name__", "")
            name = name or str(key[-1] if isinstance(key, tuple) else key).rpartition(".")[2]
            call = f"`{name}`" if name.isidentifier() or key in _OPERATORS else "this call"
            return f"{call} with {kinds(*constraint.args)} is not compiled; {SPELL_OUT}"
    return f"this is not compiled; {SPELL_OUT}"


def _is_indexing(constraint):
    return not hasattr(constraint, "func") or getattr(constraint.func, "__name__", "") == "getitem"


def _indexing(items, index):
    if isinstance(index, types.Float):
        return "the index is a float; divide with `//`, or convert with `int(...)`"
    if isinstance(items, types.Tuple):
        return "a tuple of mixed kinds needs a fixed index; unpack it, or make its items alike"
    return f"{describe(items)} cannot be indexed with {describe(index)}; {SPELL_OUT}"
