"""What a file's positions are measured in, and from where."""

from collections.abc import Callable
from typing import NamedTuple

from rtgaze.errors import Error
from rtgaze.files.parts.options import Origin, Unit
from rtgaze.geometry import Floats, Screen

Convert = Callable[[Floats, Floats], tuple[Floats, Floats]]


class Frame(NamedTuple):
    """`norm` is 0 to 1 from a corner, or -1 to 1 from the centre. `height` is in heights of the screen."""

    units: Unit
    origin: Origin
    zero: tuple[float, float] = (0.0, 0.0)  # what the file calls that origin

    def __str__(self) -> str:
        origin = self.origin.removesuffix("-down") + " at ({:g}, {:g})".format(*self.zero) * any(self.zero)
        return f"{self.units} from the {origin}, y {'up' if self._up > 0 else 'down'}"

    def converter(self, screen: Screen | None) -> Convert:
        if self.units == "deg":
            if not self.origin.startswith("centre"):
                raise Error("is in degrees, which must count from the centre; use --origin centre or centre-down")
            return lambda x, y: (x, self._up * y)
        if screen is None:
            raise Error("does not give its screen; add --screen, --size-mm and --distance-mm")
        if self == PIXELS:
            return screen.to_degrees
        (columns, rows), (width, height) = screen.px, screen.mm
        corner = not self.origin.startswith("centre")
        across, up = {
            "px": (1, 1),
            "norm": (columns, rows) if corner else (columns / 2, rows / 2),
            "height": (rows, rows),
            "mm": (columns / width, rows / height),
            "cm": (10 * columns / width, 10 * rows / height),
        }[self.units]
        x0, y0 = corner * columns / 2, corner * rows / 2
        x0, y0 = x0 + self.zero[0] * across, y0 + self.zero[1] * up
        return lambda x, y: screen.to_degrees(x * across - x0, (y * up - y0) * self._up, "centred")

    @property
    def _up(self) -> int:
        return 1 if self.origin in ("bottom-left", "centre") else -1


class Scene(NamedTuple):
    """Positions in a head-mounted camera's image, where no screen applies."""

    convert: Convert

    def __str__(self) -> str:
        return "the scene camera's image"

    def converter(self, screen: Screen | None) -> Convert:
        return self.convert


class Unknown(NamedTuple):
    """The file can be described, but its degrees would be a guess."""

    reason: str  # follows the file's name, and ends with the cure

    def __str__(self) -> str:
        return "unknown"

    def converter(self, screen: Screen | None) -> Convert:
        raise Error(self.reason)


AnyFrame = Frame | Scene | Unknown

DEGREES = Frame("deg", "centre")
PIXELS = Frame("px", "top-left")
NORM = Frame("norm", "top-left")
