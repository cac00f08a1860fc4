"""Compiles the functions that an entry reaches, which are only ever linked into it.

Numba would optimise each of them three times over, and then turn it into machine code.
"""

from types import SimpleNamespace

from numba.core import codegen

from arena.games.jit.backend import diagnosis

_NO_ENGINE = SimpleNamespace(set_env=lambda name, environment: None)


class _Part(codegen.JITCodeLibrary):
    @property
    def codegen(self):
        return _NO_ENGINE if self._finalized else self._codegen

    def get_pointer_to_function(self, name):
        self._ensure_finalized()
        return 0

    def _optimize_functions(self, module):
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self):
        """Rules run faster for a pass before they are inlined. Searches do not."""
        if self.name.startswith("arena.games."):
            passes, builder = self._codegen._module_pass_manager()
            passes.run(self._final_module, builder)

    def _finalize_final_module(self):
        self._finalize_dynamic_globals()
        self._finalized = True


class Pipeline(diagnosis.Pipeline):
    def compile_extra(self, function):
        names, scope = function.__code__.co_names, function.__globals__
        # Printing needs an environment, which only a function with machine code of its own has.
        if not any(name == "print" or scope.get(name) is print for name in names):
            self.state.library = _Part(self.state.targetctx.codegen(), function.__module__)
        return super().compile_extra(function)
