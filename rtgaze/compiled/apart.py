"""Keeping a large kernel that seldom runs out of its callers.

Numba copies a callee into each caller, and optimises it again at every level, at a cost in seconds and megabytes.
A kernel that is apart also leaves the loop around its call short.
"""

from typing import cast, get_type_hints

import llvmlite.binding
import numba

from rtgaze.compiled.cache import callback
from rtgaze.compiled.kernels import Function

_NUMBERS = {int: numba.int64, float: numba.float64, bool: numba.boolean, type(None): numba.void}


def apart(function: Function) -> Function:
    """Compile a kernel now, for its annotated types, so that other kernels call it by name.

    Its callees must exist. It cannot return a bool, which numba mistypes across such a call.
    """
    *arguments, result = (
        _NUMBERS.get(hint) or numba.from_dtype(hint.dtype) for hint in get_type_hints(function).values()
    )
    name, signature = f"{function.__module__}.{function.__name__}", result(*arguments)
    llvmlite.binding.add_symbol(name, callback(function, signature).address)
    return cast(Function, numba.types.ExternalFunction(name, signature))
