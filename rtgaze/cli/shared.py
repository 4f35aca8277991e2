"""The options that commands share. A command gets them by having a parameter `setup: Setup`.

One that opens files gets the reader's options too, by having `reading: Reading`.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from rtgaze.errors import Error, UsageError

if TYPE_CHECKING:
    from rtgaze.geometry import Screen


class Setup(NamedTuple):
    screen: Screen | None
    options: dict[str, Any]  # for the engine, its detector and the source, by name


Reading = dict[str, Any]  # those of files.ReadOptions that were given


def _setup(
    detector: Annotated[
        str | None, typer.Option(metavar="NAME", help="Detector, or module:Class for your own.")
    ] = None,
    eyes: Annotated[str | None, typer.Option(metavar="HOW", help="combined, left, right or separate.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="An option of the engine, detector or source."),
    ] = None,
    screen: Annotated[str | None, typer.Option(metavar="1920x1080", help="The screen in pixels.")] = None,
    size_mm: Annotated[str | None, typer.Option(metavar="531x299", help="The screen in millimetres.")] = None,
    distance_mm: Annotated[float | None, typer.Option(metavar="600", help="From the eye to the screen.")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="Defaults for all of these.")] = None,
) -> Setup:
    options = _read_config(config) if config else {}
    geometry = options.pop("screen", {})
    if not isinstance(geometry, dict):
        raise UsageError(f"in {config}, make screen a table with px, mm and distance_mm")
    geometry |= _given(px=_pair("--screen", screen), mm=_pair("--size-mm", size_mm), distance_mm=distance_mm)
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set {assignment} has no value; write --set NAME=VALUE")
        options[name.replace("-", "_")] = value
    if misplaced := options.keys() & {"screen", "source"}:
        raise UsageError(f"{min(misplaced)} cannot be set in this way; see the command's --help for where it goes")
    return Setup(_screen(geometry) if geometry else None, options | _given(detector=detector, eyes=eyes))


def _reading(
    columns: Annotated[
        str | None, typer.Option(metavar="t=NAME,x=2,..", help="A table's columns, by name or by number from 1.")
    ] = None,
    time_unit: Annotated[str | None, typer.Option(metavar="UNIT", help="Of a table: s, ms, us or ns.")] = None,
    units: Annotated[
        str | None, typer.Option(metavar="UNIT", help="Of positions: px, norm, deg, height, mm, cm.")
    ] = None,
    origin: Annotated[
        str | None, typer.Option(metavar="WHERE", help="top-left, bottom-left, centre (y up) or centre-down.")
    ] = None,
    rate_hz: Annotated[float | None, typer.Option(metavar="HZ", help="Of a table without times.")] = None,
    lost_value: Annotated[float | None, typer.Option(metavar="N", help="What a table's x and y are when lost.")] = None,
    stream: Annotated[str | None, typer.Option(metavar="NAME", help="The gaze stream of an XDF file.")] = None,
    camera_degrees: Annotated[str | None, typer.Option(metavar="100x56", help="A scene camera's field.")] = None,
) -> Reading:
    return _given(**locals())


def with_shared_options(command: Callable[..., Any]) -> Callable[..., Any]:
    own = dict(inspect.signature(command, eval_str=True).parameters)
    makers: dict[str, Callable[..., Any]] = {"setup": _setup, "reading": _reading}
    groups = {
        name: inspect.signature(make, eval_str=True).parameters for name, make in makers.items() if own.pop(name, None)
    }
    if not groups:
        return command

    @functools.wraps(command)
    def expanded(**arguments: Any) -> Any:
        made = {
            group: makers[group](**{name: arguments.pop(name) for name in names}) for group, names in groups.items()
        }
        return command(**made, **arguments)

    shared = {name: parameter for group in groups.values() for name, parameter in group.items()}
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (own | shared).values()]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _pair(option: str, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        width, height = map(float, text.lower().split("x"))
    except ValueError:
        raise UsageError(f"{option} {text} is not a size; write it as WIDTHxHEIGHT") from None
    return width, height


def _screen(geometry: dict[str, Any]) -> Screen:
    from rtgaze.geometry import Screen

    flags = {"px": "--screen", "mm": "--size-mm", "distance_mm": "--distance-mm"}
    if unknown := geometry.keys() - {*flags, "eye_mm"}:
        raise UsageError(f"a screen has no {min(unknown)!r}; it has px, mm, distance_mm and eye_mm")
    if missing := [flag for name, flag in flags.items() if name not in geometry]:
        raise UsageError(f"the screen's geometry is incomplete; add {' and '.join(missing)}")
    return Screen(**geometry)


def _read_config(path: Path) -> dict[str, Any]:
    import msgspec

    from rtgaze.entries import UNREADABLE

    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=dict[str, Any])
    except OSError as error:
        raise Error(f"cannot read {path} ({error.strerror}); check the path") from None
    except UNREADABLE as error:
        raise UsageError(f"{path} is not TOML in UTF-8 ({error}); mend it") from None
