"""Keeping users' text from being run as a formula by a spreadsheet."""

import re

FORMULA = r"^(\s*[-=+@]|[\t\r])"


def as_text(cell: str) -> str:
    """An apostrophe is how a spreadsheet marks a cell as text.

    >>> print(as_text("=1+1"), as_text("trial 1"))
    '=1+1 trial 1
    """
    return re.sub(FORMULA, r"'\1", cell)
