"""Finding detectors, sources and followers by name, and checking the options given to them."""

import os
import pkgutil
import re
import sys
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec

from rtgaze.errors import UsageError

Positive = Annotated[float, msgspec.Meta(gt=0, le=1e12)]
NonNegative = Annotated[float, msgspec.Meta(ge=0, le=1e12)]


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Named settings with types and limits, so that they can come from Python, a command line or a file."""


OptionsT = TypeVar("OptionsT", bound=Options)


def installed(kind: str) -> dict[str, str]:
    """The `module:name` path of each entry point in the group `rtgaze.<kind>s`."""
    from importlib.metadata import entry_points  # slow to import, and built-in names never need it

    return {point.name: point.value for point in entry_points(group=f"rtgaze.{kind}s")}


def load(kind: str, name: str, built_in: Mapping[str, str]) -> Any:
    """What `name` stands for: a built-in, an entry point, or a `module:name` path."""
    path = name if ":" in name else built_in.get(name) or installed(kind).get(name)
    if path is None:
        raise UsageError(f"no {kind} is called {name!r}; use one of {', '.join(sorted({*built_in, *installed(kind)}))}")
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"cannot load the {kind} {name!r} ({error}); install it or put it on PYTHONPATH") from error


def refuse_unasked(stored: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """Importing a module runs it, so a file's settings may name one only if the user has too, or it is imported."""
    for path in _paths(stored) - _paths(given):
        if path.partition(":")[0] not in sys.modules:
            raise UsageError(
                f"the recording was made with {path!r:.80}, and a file may not choose code to run; "
                "if you trust it, name it yourself with --detector or in --config"
            )


def _paths(settings: Mapping[str, Any]) -> set[str]:
    followers = settings.get("followers")
    names = [settings.get("detector"), settings.get("base"), *(followers if isinstance(followers, Mapping) else ())]
    return {name for name in names if isinstance(name, str) and ":" in name}


def configure(cls: type[OptionsT], options: Mapping[str, Any], name: str) -> OptionsT:
    """Build `cls` from options that may be text or numpy scalars, or say which one is wrong."""
    known = cls.__struct_fields__
    if unknown := sorted(set(options) - set(known)):
        cure = f"its options are {', '.join(known)}" if known else "it takes none"
        raise UsageError(f"{name} has no option {unknown[0]!r}; {cure}")
    try:
        return msgspec.convert(plain(options), cls, strict=False)
    except (msgspec.ValidationError, TypeError) as error:
        raise UsageError(f"wrong option for {name}: " + re.sub(r" - at `\$\.(.*)`", r" for \1", str(error))) from None


def plain(value: Any) -> Any:
    """`value` as the lists, dicts and scalars that can be stored or sent to another process."""
    return msgspec.to_builtins(value, enc_hook=lambda v: v.tolist() if hasattr(v, "tolist") else os.fspath(v))
