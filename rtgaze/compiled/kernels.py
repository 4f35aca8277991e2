"""Kernels and their state.

A kernel sees numbers and `Struct`s. A `Struct` is a numpy record, which numba passes as a bare pointer, so kernels
allocate nothing, count no references and cost nothing to call from one another.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
StructT = TypeVar("StructT", bound="Struct")

Byte = Annotated[int, np.uint8]  # a field for a label or a small count

# No fast-math: NaN marks lost gaze, and replay must match bit for bit.
FLAGS = {"_nrt": False, "error_model": "numpy"}
_compile = partial(numba.njit, no_cpython_wrapper=True, no_cfunc_wrapper=True, **FLAGS)


def kernel(function: Function) -> Function:
    """Compile `function` for use by other kernels. It cannot allocate arrays, and dividing by zero gives inf or NaN."""
    return cast(Function, _compile(function))


def inlined(function: Function) -> Function:
    """A kernel that runs for every sample, and is copied into its callers however long it is."""
    return cast(Function, _compile(function, forceinline=True))


@dataclass(frozen=True)
class _Array:
    item: type
    shape: tuple[int, ...]


def array(item: type, *shape: int) -> Any:
    """Declare a field of a `Struct` as an array of fixed shape."""
    return _Array(item, shape)


class Struct:
    """Preallocated state in named fields, declared by annotations. Every field starts at zero.

    >>> class Mean(Struct):
    ...     count: int
    ...     recent: NDArray[np.float64] = array(float, 8)
    >>> Mean.dtype.names
    ('count', 'recent')
    """

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls) -> None:
        fields: list[Any] = []
        for name, annotation in cls.__annotations__.items():
            declared = vars(cls).get(name, _Array(np.uint8 if annotation is Byte else annotation, ()))
            fields.append(
                (name, declared.item.dtype if issubclass(declared.item, Struct) else declared.item, declared.shape)
            )
        cls.dtype = np.dtype(fields, align=True)

    @classmethod
    def allocate(cls) -> NDArray[np.void]:
        """Memory for one."""
        return np.zeros(1, cls.dtype)

    @classmethod
    def view(cls: type[StructT], memory: NDArray[np.void]) -> StructT:
        """Python's handle on `memory`, with the fields as attributes."""
        return cast(StructT, memory.view(np.recarray)[0])
