"""scikit-learn, which only fitting needs."""

from importlib import import_module
from typing import Any

from rtgaze.errors import Error


def sklearn(module: str) -> Any:
    try:
        return import_module(f"sklearn.{module}")
    except ImportError:
        raise Error("this needs scikit-learn; run: pip install 'rtgaze[clinic]'") from None
