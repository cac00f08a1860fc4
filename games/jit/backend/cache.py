"""Numba's cache on disk, read without first importing all that compiling would need."""

from numba.core import caching, runtime
from numba.cpython import hashing  # noqa: F401 - It defines symbols that stored code may use.


class Cache(caching.FunctionCache):
    def load_overload(self, signature, context):
        runtime.rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
