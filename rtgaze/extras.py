"""Optional packages, imported only when they are needed."""

from importlib import import_module
from typing import Any

from rtgaze.errors import Error


def require(module: str, extra: str, also: str = "") -> Any:
    try:
        return import_module(module)
    except (ImportError, OSError, RuntimeError) as error:  # the last two when a native library is missing
        cause = str(error).strip().partition("\n")[0]
        raise Error(f"cannot import {module} ({cause}); run: pip install 'rtgaze[{extra}]'{also}") from None
