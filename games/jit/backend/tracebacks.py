"""Gives an exception in a user's compiled code the traceback that Python would have."""

import ctypes
import sys
from types import FunctionType, TracebackType

from llvmlite import binding, ir
from numba.core import cgutils, compiler, compiler_machinery, lowering, typed_passes
from numba.core import ir as numba_ir

from arena.games.jit.backend import diagnosis, parts
from arena.games.jit.backend.target import MACHINE_WORD

_DEPTH = 16
_TRAIL = (ctypes.c_int64 * (1 + _DEPTH))()
"""How many statements an exception has passed on its way out, and then each of them."""
_STATEMENTS = 2**16
binding.add_symbol("arena_trail", ctypes.addressof(_TRAIL))


def short(digest):
    return int(digest[:10], 16)


def trail():
    """Each function's short digest and statement, outermost first. Reading it clears it."""
    passed, _TRAIL[0] = _TRAIL[1 : 1 + min(_TRAIL[0], _DEPTH)], 0
    return [divmod(site, _STATEMENTS) for site in reversed(passed)]


def traceback(places):
    """Through these functions at these lines, outermost first."""
    made = None
    for function, line in reversed(places):
        code = function.__code__
        stand_in = _frame.__code__.replace(co_filename=code.co_filename, co_name=code.co_name)
        made = TracebackType(made, FunctionType(stand_in, function.__globals__)(sys), -1, line)
    return made


def _frame(sys):
    return sys._getframe()


class _Lower(lowering.Lower):
    def lower_inst(self, inst):
        """Any return that is not the user's own is the way out of an exception."""
        builder = self.builder
        start, count = builder.block, len(builder.function.blocks)
        try:
            super().lower_inst(inst)
        except Exception as error:
            error.loc = inst.loc
            raise
        for block in (
            () if isinstance(inst, numba_ir.Return) else [start, *builder.function.blocks[count:]]
        ):
            if isinstance(block.terminator, ir.Ret):
                with builder.goto_block(block):
                    digest = diagnosis.digest_of(self.func_ir.loc.filename)
                    self._record(short(digest) * _STATEMENTS + (inst.loc.line or 1))

    def _record(self, site):
        builder, words = self.builder, self.module.globals.get("arena_trail")
        words = words or ir.GlobalVariable(
            self.module, ir.ArrayType(MACHINE_WORD, 1 + _DEPTH), "arena_trail"
        )
        counter = cgutils.gep(builder, words, 0, 0)
        count = builder.load(counter)
        index = builder.add(builder.urem(count, MACHINE_WORD(_DEPTH)), MACHINE_WORD(1))
        builder.store(MACHINE_WORD(site), builder.gep(counter, [index]))
        builder.store(builder.add(count, MACHINE_WORD(1)), counter)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "arena_lowering"
    lowering_class = _Lower


class Pipeline(parts.Pipeline):
    def define_pipelines(self):
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_Lowering if cls is typed_passes.NativeLowering else cls, text)
            for cls, text in manager.passes
        ]
        manager.finalize()
        return [manager]
