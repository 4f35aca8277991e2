"""What a page is made of. All text is escaped, but for charts, which escape their own."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

import rtgaze

MOST_ROWS = 300  # of a list that a recording can make as long as it likes
LONGEST_TEXT = 300  # characters


class Table(NamedTuple):
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1  # how many of the first columns are text; the others are numbers


class Figure(NamedTuple):
    svg: Markup
    title: str
    keys: Mapping[str, str] = {}  # what each colour stands for
    note: str = ""


class Figures(NamedTuple):
    figures: Sequence[Figure]
    columns: int = 1
    title: str = ""
    joined: bool = False  # whether what follows must be printed on the same page


class Section(NamedTuple):
    title: str
    blocks: Sequence[Table | Figures | str]


class Page(NamedTuple):
    title: str
    subject: str
    headlines: Mapping[str, str]
    sections: Sequence[Section]
    warnings: Sequence[str] = ()

    def html(self) -> str:
        loader = jinja2.PackageLoader("rtgaze.report", ".")
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        made = time.strftime("%Y-%m-%d %H:%M")
        return templates.get_template("page.html").render(page=self, version=rtgaze.__version__, made=made)


def listing(head: Sequence[str], rows: Sequence[Sequence[str]], empty: str = "None.") -> list[Table | str]:
    """A table of words, cut short if it is very long."""
    shown = [
        [cell if len(cell) <= LONGEST_TEXT else cell[:LONGEST_TEXT] + "…" for cell in row] for row in rows[:MOST_ROWS]
    ]
    rest = [f"And {len(rows) - MOST_ROWS} more."] if len(rows) > MOST_ROWS else []
    return [Table(head, shown, len(head)), *rest] if rows else [empty]


def exclusions(excluded: Mapping[str, str]) -> Section:
    return Section("Exclusions", listing(["What", "Why"], list(excluded.items()), "Nothing was left out."))


def settings_section(settings: Mapping[str, Any]) -> Section:
    rows = [(name, _setting(value)) for name, value in settings.items() if value not in (None, {}, [])]
    return Section("Settings", listing(["Setting", "Value"], [*rows, ("rtgaze", rtgaze.__version__)]))


def _setting(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {_setting(each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return " × ".join(map(_setting, value))
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def number(value: float, digits: int = 2) -> str:
    return "–" if math.isnan(value) else f"{round(value, digits) + 0.0:.{digits}f}"


def p_value(p: float) -> str:
    return "< 0.0001" if p < 1e-4 else number(p, 4 if p < 0.01 else 3)
