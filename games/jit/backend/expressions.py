"""Rewrites expressions that Numba lacks, such as `any` over a generator, as plain loops.

All here works on source text. The names that it introduces begin with an underscore.
"""

import ast
import builtins
import itertools
import textwrap
from collections import deque
from typing import NamedTuple

import numpy as np

COMPREHENSIONS = ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp


class Loop(NamedTuple):
    """The body of a function that stands for an expression."""

    source: str


def loop(node, before, each, after):
    """`each` is run for every `_item` of a comprehension."""
    is_dict = isinstance(node, ast.DictComp)
    item = ast.Tuple([node.key, node.value]) if is_dict else node.elt
    body = f"_item = {_text(item)}\n{each}"
    for part in reversed(node.generators):
        for condition in reversed(part.ifs):
            body = f"if {_text(condition)}:\n{textwrap.indent(body, ' ')}"
        body = (
            f"for {ast.unparse(part.target)} in {_text(part.iter)}:\n{textwrap.indent(body, ' ')}"
        )
    return Loop(f"{before}\n{body}\n{after}")


def collected(node):
    """A generator that nothing consumes on the spot becomes a list."""
    if isinstance(node, ast.SetComp):
        return loop(node, "_all = set()", "_all.add(_item)", "return _all")
    if isinstance(node, ast.DictComp):
        return loop(node, "_all = {}", "_all[_item[0]] = _item[1]", "return _all")
    return loop(node, "_all = []", "_all.append(_item)", "return _all")


def call(function, args, named):
    """A Loop or an expression that does what the call does, or None if Numba's own will do."""
    first, rest = (args[0], args[1:]) if args else (None, [])
    texts = {name: _text(value) for name, value in named.items()}
    if function is zip and isinstance(first, ast.Starred) and not rest:
        return Loop(f"""_rows = list({_text(first.value)})
return [[_row[_i] for _row in _rows] for _i in range(min(len(_row) for _row in _rows))]""")
    if first is None or any(isinstance(arg, ast.Starred) for arg in args):
        return "[]" if function in (deque, list) and first is None else None
    is_generator = isinstance(first, ast.GeneratorExp | ast.ListComp)
    match function:
        case builtins.any:
            return loop(_over(first), "", "if _item: return True", "return False")
        case builtins.all:
            return loop(_over(first), "", "if not _item: return False", "return True")
        case builtins.sum if not isinstance(first, ast.Tuple):
            start = _text(rest[0]) if rest else texts.get("start", "0")
            return loop(_over(first), f"_sum = {start}", "_sum = _sum + _item", "return _sum")
        case builtins.max | builtins.min if named or (is_generator and not rest):
            return _best(_over(ast.List(args) if rest else first), function is max, texts)
        case builtins.next if is_generator:
            after = f"return {_text(rest[0])}" if rest else "raise ValueError('nothing is next')"
            return loop(first, "", "return _item", after)
        case builtins.sorted if "key" in named:
            return _sorted(first, texts["key"], texts.get("reverse", "False"))
        case builtins.list | builtins.tuple if is_generator:
            return collected(first)
        case builtins.map:
            names = ", ".join(f"_each{i}" for i in range(len(rest)))
            source = _text(rest[0]) if len(rest) == 1 else f"zip({', '.join(map(_text, rest))})"
            return f"({_text(first)}({names}) for {names} in {source})"
        case builtins.filter:
            test = "_each" if _text(first) == "(None)" else f"{_text(first)}(_each)"
            return f"(_each for _each in {_text(rest[0])} if {test})"
        case builtins.reversed:
            return f"list({_text(first)})[::-1]"
        case builtins.enumerate if named:
            return f"enumerate({_text(first)}, {texts['start']})"
        case builtins.zip if named:
            return f"zip({', '.join(map(_text, args))})"
        case np.stack | np.concatenate | np.hstack | np.vstack if isinstance(first, ast.List):
            given = [_text(ast.Tuple(first.elts)), *map(_text, rest)]
            given += [f"{name}={text}" for name, text in texts.items()]
            return f"_numpy.{function.__name__}({', '.join(given)})"
        case np.stack if is_generator and not rest and not named:
            return Loop(f"""_parts = {_text(first)}
_whole = _numpy.empty((len(_parts),) + _parts[0].shape, _parts[0].dtype)
for _i in range(len(_parts)): _whole[_i] = _parts[_i]
return _whole""")
        case itertools.product if isinstance(named.get("repeat", ast.Constant(1)), ast.Constant):
            factors = args * named.get("repeat", ast.Constant(1)).value
            loops = [f"for _each{i} in {_text(factor)}" for i, factor in enumerate(factors)]
            return f"[({''.join(f'_each{i}, ' for i in range(len(factors)))}) {' '.join(loops)}]"
    return f"list({_text(first)})" if function in (deque, tuple) and not rest else None


def _best(items, is_max, texts):
    key = f"{texts['key']}(_item)" if "key" in texts else "_item"
    each = f"""_key = {key}
if _best_key is None or _key {">" if is_max else "<"} _some(_best_key):
 _best = _item
 _best_key = _key"""
    empty = f"return {texts['default']}" if "default" in texts else "raise ValueError('no items')"
    after = f"if _best_key is None: {empty}\nreturn _some(_best)"
    return loop(items, "_best = None; _best_key = None", each, after)


def _sorted(items, key, reverse):
    """Items with equal keys keep their order, also in reverse."""
    return Loop(f"""_items = list({_text(items)})
_sign = -1 if {reverse} else 1
_order = sorted([({key}(_items[_i]), _sign * _i) for _i in range(len(_items))], reverse=_sign < 0)
return [_items[abs(_i)] for _, _i in _order]""")


def _over(node):
    if isinstance(node, ast.GeneratorExp | ast.ListComp):
        return node
    return ast.parse(f"(_each for _each in {_text(node)})", mode="eval").body


def _text(node):
    return f"({ast.unparse(node)})"
