"""Any other table: CSV, TSV or Parquet. What its names leave open is inferred, if that is safe, and said."""

from __future__ import annotations

import re
from dataclasses import replace

from rtgaze import labels
from rtgaze.errors import Error
from rtgaze.files.parts.delimited import headerless
from rtgaze.files.parts.dialect import Dialect, Places, per_eye, sides_in, words
from rtgaze.files.parts.file import File
from rtgaze.files.parts.guesses import UNITS, settle
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.parts.tables import Table, rows_of, tables
from rtgaze.files.recording import Recording

_UNIT = f"(?: ?(?:{'|'.join(UNITS)}))?"
_GAZE = "(?:(?:gaze|eye|screen|raw|por|pos|position|point|coord|coordinate|g) ?)*"
_TIME = "(?: ?(?:in )?(?:s|secs?|seconds|[mun]s|[mun]sec|(?:milli|micro|nano)(?:s|seconds)))?"
_PUPIL = "(?:pupil ?(?:size|diameter|diam|area)?|diameter|dp|pd|pa|ps)"


def _axis(axis: str, eye: str = "") -> tuple[str, ...]:
    """A name that says gaze comes first: beside one, `eye_x` is the eye's own place, and `raw_x` is uncalibrated."""
    forms = [f"{_GAZE}{axis} ?{_GAZE}{_UNIT}"]
    if eye:
        forms = [f"{_GAZE}{eye} ?{forms[0]}", f"{forms[0]} ?{eye}{_UNIT}"]
    return *(f"(?!.*raw)(?=.*(?:gaze|por)){form}" for form in forms), *forms


PLAIN = Dialect(
    "plain",
    {
        "t": (
            f"(?:t|time|times|ts|time ?stamps?){_TIME}",
            f"(?:device|tracker|gaze|sample|recording|system|elapsed) ?time(?: ?stamp)?{_TIME}",
            "seconds|secs?|ms|msec|milliseconds",
        ),
        "x": _axis("x"),
        "y": _axis("y"),
        "pupil": f"{_PUPIL}(?: mm| px)?",
        "valid": "(?:is ?)?valid|confidence",
        **per_eye(
            "(?:left|l)",
            "(?:right|r)",
            x=_axis("x", "@"),
            y=_axis("y", "@"),
            pupil=f"(?:@ ?{_PUPIL}|{_PUPIL} ?@)(?: mm| px)?",
            valid="@ ?valid|valid ?@",
        ),
        **{
            f"target_{axis}": f"(?:(?:tar|targ|target|stim|stimulus) ?(?:pos ?)?{axis}|{axis} ?(?:t|tar|target)){_UNIT}"
            for axis in "xy"
        },
        "marker": "(?:message|msg|marker|annotation|trigger|event)s?",
        "trial": ("trial(?: ?(?:id|index|number|nr|no))?", "block"),
        "label": "label",
    },
    labels={key: code for code, name in enumerate(labels.NAMES) for key in (str(code), name)}
    | {"blink": labels.LOST, "noise": labels.LOST},
    marker=r"(?s)^(?:0(?:[.,]0+)?|(.+))$",  # a trigger line rests at 0, or at 0.0
)
COUNTER = re.compile("n|sample|samples|index|frame|row")


def read(file: File, options: ReadOptions) -> Recording:
    from rtgaze.files.parts.table import recording

    table, places = _table(file, options)
    rows = replace(rows_of(table, PLAIN), places=places)
    counters = [place for place, name in enumerate(table.names) if COUNTER.fullmatch(words(name))]
    if counters and "t" not in places and (options.time_unit or options.rate_hz):
        places["t"] = counters[:1]
    used = [f"{role}={table.names[found[0]]}" for role, found in places.items() if role not in options.roles()]
    if used:
        rows.notes.append(f"the columns are taken to be {', '.join(used)}")
    settle(rows, options)
    return recording(rows, options)


def _table(file: File, options: ReadOptions) -> tuple[Table, Places]:
    roles = options.roles()
    bare = headerless(file)
    # With columns given by number, the header is the line of words just above the numbers, if there is one.
    numbered = roles and all(name.isdecimal() for name in roles.values())
    named = [t for t in tables(file) if not (numbered and bare) or (bare and len(t.names) == len(bare.names))]
    for table in [*(named[-1:] if numbered else named), *([bare] if bare else [])]:
        spelled = [words(name) for name in table.names]
        given = {
            role: [spelled.index(words(name)) if words(name) in spelled else int(name) - 1]
            for role, name in roles.items()
            if words(name) in spelled or (name.isdecimal() and 0 < int(name) <= len(spelled))
        }
        inferred = {role: found for role, found in PLAIN.places(table.names).items() if found not in given.values()}
        places = inferred | given
        sides = sides_in(given) or sides_in(places)
        if sides and len(given) == len(roles):
            unused = {side + axis for side in ("", "left_", "right_") if side not in sides for axis in "xy"}
            return table, {role: found for role, found in places.items() if role not in unused}
    raise Error(f"{file.path} {_what_it_holds(file, bare, bool(roles))}")


def _what_it_holds(file: File, bare: Table | None, has_roles: bool) -> str:
    cure = "check --columns" if has_roles else "if it is gaze, name its columns, as in --columns t=1,x=2,y=3"
    widest = max(tables(file), key=lambda table: len(table.names), default=None)
    if widest and (not bare or len(widest.names) >= len(bare.names)):
        names = ", ".join(repr(name[:30]) for name in widest.names[:12]) + ", ..." * (len(widest.names) > 12)
        return f"has no gaze that rtgaze knows, only the columns {names}; {cure}"
    if bare:
        return f"has {len(bare.names)} columns of numbers and no header; {cure}"
    if not file.head.strip():
        return "is empty; check that the recording was saved"
    if file.text:
        return f"holds text but no table, beginning {file.text.strip()[:40]!r}; name a recording"
    for start, holds in (
        ((b"\xff\xfe", b"\xfe\xff"), "is UTF-16 text; save it as UTF-8"),
        ((b"PK", b"\xd0\xcf"), "is an archive or a workbook; unpack it, or save the sheet as CSV"),
        ((b"\x80",), "looks like a pickle, which could run code and is never loaded; export it as CSV"),
        ((b"0       ",), "is an EEG file in European Data Format, not EyeLink's EDF; name the gaze recording"),
    ):
        if file.head.startswith(start):
            return holds
    return "holds binary data in no format that rtgaze reads; export it as text"
