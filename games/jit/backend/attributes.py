"""Attributes that are settled when compiling: constants, methods and properties."""

import inspect
from enum import Enum
from functools import cached_property
from types import FunctionType

import numpy as np
from numba import types

from arena.games.jit.backend.bitboards import BitsType
from arena.games.jit.backend.datatypes import MemberType, type_of
from arena.games.jit.backend.memory import Memory
from arena.games.jit.backend.problems import problem
from arena.games.jit.bits import Bits
from arena.games.jit.inference import constant_kind, flaw


class MethodType(types.BoundFunction):
    def get_impl_key(self, signature):
        return self.typing_key.get_impl_key(signature)


def is_native(value):
    """Whether Numba's own form of a constant means what it does in Python."""
    if type(value) is tuple:  # Functions and arrays in it are Numba's too.
        return all(isinstance(item, np.ndarray) or callable(item) for item in value)
    is_simple = isinstance(value, int | float | complex | str | bytes | np.generic | np.ndarray)
    return not isinstance(value, Enum) and (is_simple or value is None or callable(value))


def _getter(value):
    return value.fget if isinstance(value, property) else value.func


class Attributes:
    def __init__(self, target, translate):
        """`translate` gives the function that is compiled in place of one that the user wrote."""
        self._target, self._translate = target, translate
        target.register_model(MethodType)(target.models.OpaqueModel)  # `self.f(a if c else b)`
        self._teach_members()

    def type_of(self, typing, owner, value):
        """Of `value`, which was found in the class of `owner`."""
        if isinstance(value, property | cached_property):
            getter = self._function_type(typing, _getter(value))
            return getter.get_call_type(typing, (owner,), {}).return_type
        if not isinstance(value, FunctionType):
            return self.constant_type(typing, value)
        callee = self._function_type(typing, value)

        class Method(self._target.templates.AbstractTemplate):
            key = callee

            def generic(self, args, kws):
                return callee.get_call_type(self.context, (owner, *args), kws).as_method()

        return MethodType(Method, owner)

    def lower(self, memory, owner, held, value):
        if isinstance(value, property | cached_property):
            return memory.call(self._translate(_getter(value)), [owner], [held])
        return self.lower_constant(memory, value)

    def _function_type(self, typing, function):
        translated = self._translate(function)
        typing.refresh()  # It may only now have been declared.
        return typing.resolve_value_type(translated)

    def constant_type(self, typing, value, bit_words=1):
        if isinstance(value, Bits):
            return BitsType(bit_words)
        if isinstance(value, FunctionType):
            return self._function_type(typing, value)
        if is_native(value) and not inspect.ismethod(value):
            return typing.resolve_value_type(value)
        kind, _ = constant_kind(value, bit_words)
        if why := flaw(kind):
            raise problem(f"a constant that is used here {why}")
        return type_of(kind, writable=False)

    def lower_constant(self, memory, value, bit_words=1):
        context = memory.context
        made = self.constant_type(context.typing_context, value, bit_words)
        if isinstance(value, Bits):
            return made.machine(int(value))
        if is_native(value):
            return context.get_constant_generic(memory.builder, made, value)
        return memory.constant(*constant_kind(value, bit_words))

    def _teach_members(self):
        """An attribute of an Enum's member is looked up in a table of all its members'."""
        attributes, target = self, self._target

        def table(member, name):
            kind, values = constant_kind([getattr(each, name) for each in member.kind.options])
            if why := flaw(kind):
                raise problem(f"`{name}` {why}")
            return kind, values

        @target.templates.infer_getattr
        class _MemberAttributes(target.templates.AttributeTemplate):
            key = MemberType

            def generic_resolve(self, member, name):
                if not target.owns(self.context) or name.startswith("__"):
                    return None
                found = getattr(member.kind.options[0], name, None)
                if inspect.ismethod(found):
                    return attributes.type_of(self.context, member, found.__func__)
                return None if found is None else type_of(table(member, name)[0].item, False)

        @target.extending.lower_getattr_generic(MemberType)
        def _get(context, builder, member, index, name):
            memory, (kind, values) = Memory(target, context, builder), table(member, name)
            start = builder.extract_value(memory.constant(kind, values), 0)
            return memory.load(kind.item, memory.item(kind.item, start, index), writable=False)
