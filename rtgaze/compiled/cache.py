"""Compiling an entry point once for each version of its source.

Numba's own cache does not notice an edit to a callee in another file. So each entry is cached in a folder named by a
digest of every module that it can reach, and of the constants in a user's kernels.
"""

import hashlib
import inspect
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.caching import Cache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.extending import intrinsic, is_jitted

from rtgaze.compiled.kernels import FLAGS

log = logging.getLogger("rtgaze")


@cache
def entry(function: Callable[..., Any], *argument_types: Any) -> Callable[..., Any]:
    """Compile a kernel for Python to call. Nothing checks the arguments' types, which saves most of a call's cost."""
    with _cached(function) as (source, can_cache):
        compiled: Callable[..., Any] = numba.njit(cache=can_cache, **FLAGS)(source).compile(argument_types)
    return compiled


@cache
def callback(function: Callable[..., Any], signature: Any) -> Any:
    """Compile a kernel to a C function, whose `address` other kernels can `call` without being compiled again."""
    with _cached(function) as (source, can_cache):
        return numba.cfunc(signature, cache=can_cache, **FLAGS)(source)


@intrinsic
def call(typing_context: Any, address: Any, state: Any, record: Any) -> Any:
    """In a kernel: call the callback at `address` with the address of its state and a record, for an integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from llvmlite import ir

        pointer = context.get_value_type(numba.types.voidptr)
        function = builder.inttoptr(arguments[0], ir.FunctionType(ir.IntType(64), [pointer, pointer]).as_pointer())
        return builder.call(function, [builder.inttoptr(arguments[1], pointer), builder.bitcast(arguments[2], pointer)])

    return numba.int64(address, state, record), generate


@contextmanager
def _cached(function: Callable[..., Any]) -> Iterator[tuple[Callable[..., Any], bool]]:
    """Point numba's cache at the folder for this version of `function`. Code typed at a prompt has none."""
    source = inspect.unwrap(function)
    if not Path(source.__code__.co_filename).is_file():
        yield source, False
        return
    digest = hashlib.sha256(
        f"{source.__code__.co_filename} {source.__name__} {numba.__version__} {sys.version}".encode()
    )
    for path, module in sorted(_sources(sys.modules[source.__module__], {}).items()):
        digest.update(b" ".join([Path(path).read_bytes(), *_constants(module)]))
    with global_compiler_lock:
        usual = numba.config.CACHE_DIR, Cache.load_overload
        folder = Path(usual[0] or platformdirs.user_cache_dir("rtgaze")) / digest.hexdigest()[:16]
        if not any(folder.glob("*/*.nbc")):
            _announce()
        numba.config.CACHE_DIR, Cache.load_overload = str(folder), _load
        try:
            yield source, True
        finally:
            numba.config.CACHE_DIR, Cache.load_overload = usual


def _load(stored: Cache, signature: Any, context: Any) -> Any:
    """As numba loads compiled code, less importing the whole compiler first, which would be a third of each start."""
    rtsys.initialize(context)
    with stored._guard_against_spurious_io_errors():
        return stored._load_overload(signature, context)


@cache
def _announce() -> None:
    log.warning("rtgaze: compiling for this machine, which takes some seconds; later starts will be quick")


def _sources(module: ModuleType, found: dict[str, ModuleType]) -> dict[str, ModuleType]:
    """The files of `module`, and of the kernels and the parts of rtgaze that it names, and so on."""
    path = getattr(module, "__file__", None)
    if path and path not in found:
        found[path] = module
        for value in list(vars(module).values()):
            home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
            if is_jitted(value) or str(home).startswith("rtgaze."):
                _sources(sys.modules[str(home)], found)
    return found


def _constants(module: ModuleType) -> Iterator[bytes]:
    """The values that numba freezes into the module's kernels. They may come from any file, or from none."""
    for function in [value.py_func for value in list(vars(module).values()) if is_jitted(value)]:
        names = function.__code__.co_names
        named = [function.__globals__.get(name) for name in names]
        named += [vars(home).get(name) for home in named if isinstance(home, ModuleType) for name in names]
        for value in named:
            if isinstance(value, np.ndarray | np.generic):
                yield value.tobytes()
            elif isinstance(value, int | float | tuple):
                yield repr(value).encode()
