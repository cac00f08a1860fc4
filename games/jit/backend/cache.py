"""Machine code in our cache, loaded without first importing all that compiling would need."""

import pickle
import sys

import llvmlite
import numba
from numba.core import caching, compiler, runtime, serialize
from numba.cpython import hashing  # noqa: F401 - It defines symbols that stored code may use.

from arena.games.jit import cache

_VERSIONS = numba.__version__, llvmlite.__version__, sys.implementation.cache_tag


class Cache(caching.NullCache):
    """A file for each signature and processor, so that machines can share a folder."""

    def __init__(self, name):
        self._name = name

    def _entry(self, signature, codegen):
        return f"{self._name}_{cache.digest(str(signature), codegen.magic_tuple(), _VERSIONS)}"

    def load_overload(self, signature, context):
        runtime.rtsys.initialize(context)
        data = cache.read(self._entry(signature, context.codegen()))
        return data and compiler.CompileResult._rebuild(context, *pickle.loads(data))

    def save_overload(self, signature, result):
        if not result.library.has_dynamic_globals:
            cache.write(self._entry(signature, result.codegen), serialize.dumps(result._reduce()))
