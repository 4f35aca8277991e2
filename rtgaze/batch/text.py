"""Users' text, made safe to write."""

import re

FORMULA = r"^(\s*[-=+@]|[\t\r])"


def as_text(cell: str) -> str:
    """An apostrophe is how a spreadsheet marks a cell as text, not a formula to run.

    >>> print(as_text("=1+1"), as_text("trial 1"))
    '=1+1 trial 1
    """
    return re.sub(FORMULA, r"'\1", cell)


def spelled(name: object) -> str:
    """A file's name may hold bytes that are not UTF-8, which JSON cannot."""
    return str(name).encode(errors="backslashreplace").decode()
