"""A file's gaze, in the file's own units until degrees are asked for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.files.parts.file import reading
from rtgaze.files.parts.frames import DEGREES, AnyFrame, Convert, Frame, Scene
from rtgaze.files.parts.runs import combined, joined, sides_of, widened
from rtgaze.files.parts.tally import Tally
from rtgaze.files.parts.timeline import CHUNK, with_markers
from rtgaze.geometry import Floats, Screen
from rtgaze.log import Entry, Samples
from rtgaze.messages.stream import Marker, Target

Labels = NDArray[np.uint8]

HEAD_WORN = "the head is taken to be free, so slow movement counts as fixation; if it was still, add --set pursuit=true"


@dataclass(eq=False)
class Recording:
    """`log()` and `info()` stream the file. The arrays load all of it, on first use.

    A format supplies `entries`, which yields the log afresh on each call, in seconds and in `frame`. In degrees, it
    reaches the engine untouched. A `Screen` among the entries is the geometry from there on. Samples may be narrow,
    as `parts.runs` describes.
    """

    path: Path
    format: str
    entries: Callable[[], Iterable[Entry | Screen]] = field(repr=False)
    frame: AnyFrame = DEGREES
    screen: Screen | None = None
    screen_px: tuple[float, float] | None = None  # where the file gives no more of its screen than that
    screen_note: str | None = None  # an assumption that holds only if the file's own geometry is used
    rate_hz: float | None = None  # from the header
    head_worn: bool = False  # gaze is in a scene camera
    assumptions: list[str] = field(default_factory=list)  # reading may add to them
    settings: dict[str, Any] = field(default_factory=dict)  # of the engine that made the recording
    details: dict[str, Any] = field(default_factory=dict)  # more for `info()`
    companions: list[Path] = field(default_factory=list)  # other files that bear on it, or would if they were there
    read_truth: Callable[[], Labels] | None = field(default=None, repr=False)
    read_vendor_labels: Callable[[], Labels] | None = field(default=None, repr=False)
    _given: Screen | None = field(default=None, init=False, repr=False)

    def begin(self, screen: Screen | None) -> None:
        """Read as far as the first sample, and settle which screen applies."""
        markers = 0
        for entry in self._stream():
            if isinstance(entry, np.ndarray):
                break
            markers += isinstance(entry, Marker)
            if isinstance(entry, Screen) and isinstance(self.frame, Frame) and self.frame.units == "px":
                self.screen = entry
        else:
            holds = f"{markers} messages but no gaze samples" if markers else "no gaze samples"
            raise Error(f"{self.path} ({self.format}) holds {holds}; export it again with its samples")
        self.head_worn |= isinstance(self.frame, Scene)
        if self.head_worn:
            self.assumptions.append(HEAD_WORN)
        own = self.screen.px if self.screen else self.screen_px
        if screen and own and not np.allclose(own, screen.px, atol=1):
            self.assumptions.append("the screen given is used, though the file says {:g}x{:g} px".format(*own))
        if self.screen_note and not screen:
            self.assumptions.append(self.screen_note)
        self._given, self.screen, self.screen_px = screen, screen or self.screen, own

    def add_markers(self, markers: Sequence[Marker]) -> "Recording":
        """For a format that stores them apart from the samples."""
        entries = self.entries
        self.entries = lambda: with_markers(entries(), markers)
        return self

    def log(self) -> Iterator[Entry]:
        """What the engine is fed in replay: each array is new, and the caller's to change."""
        return (widened(entry) if isinstance(entry, np.ndarray) else entry for entry in self._in_degrees())

    def info(self, tally: Tally | None = None) -> dict[str, Any]:
        """What the file holds, counted before the engine's intake. A `tally` of the log spares reading it again."""
        tally = tally or Tally(self._stream())
        return {
            "format": self.format,
            "samples": tally.samples,
            "lost": tally.lost,
            "rate_hz": self.rate_hz or tally.rate_hz,
            "duration_s": round(tally.duration, 6),
            "eyes": tally.eyes,
            "pupil": tally.pupil,
            "blocks": tally.blocks,
            "markers": tally.markers,
            "targets": tally.targets,
            "units": str(self.frame),
            "screen_px": self.screen_px,
            "screen": self.screen and asdict(self.screen),
            **self.details,
            "assumptions": list(self.assumptions),
        }

    @cached_property
    def raw(self) -> Samples:
        """All samples, with positions as the file has them."""
        return joined(map(widened, _runs(self._loaded)))

    @cached_property
    def samples(self) -> Samples:
        """All samples, in degrees, with each eye's columns."""
        return joined(self.log())

    @cached_property
    def t(self) -> Floats:
        return np.concatenate([run["t"] for run in _runs(self._loaded)])

    @cached_property
    def x(self) -> Floats:
        """Degrees; the mean of the eyes that are tracked."""
        return self._gaze[0]

    @cached_property
    def y(self) -> Floats:
        return self._gaze[1]

    @cached_property
    def pupil(self) -> Floats:
        """In the tracker's own unit."""
        return np.concatenate([combined(run, "pupil") for run in _runs(self._loaded)])

    @cached_property
    def markers(self) -> list[Marker]:
        return [entry for entry in self._stream() if isinstance(entry, Marker)]

    @cached_property
    def targets(self) -> list[Target]:
        return [entry for entry in self._in_degrees() if isinstance(entry, Target)]

    @cached_property
    def blocks(self) -> list[slice]:
        """The rows of each stretch of recording between pauses."""
        edges, row = {0}, 0
        for entry in self._loaded:
            if isinstance(entry, np.ndarray):
                row += len(entry)
            elif isinstance(entry, log.Pause):
                edges.add(row)
        starts = sorted(edges | {row})
        return list(map(slice, starts, starts[1:]))

    @cached_property
    def truth(self) -> Labels | None:
        """People's label for each sample, where the file has them."""
        return self.read_truth() if self.read_truth else None

    @cached_property
    def vendor_labels(self) -> Labels | None:
        """The label that the vendor's software gave each sample; of two eyes, the left one's."""
        return self.read_vendor_labels() if self.read_vendor_labels else None

    @cached_property
    def _loaded(self) -> list[Entry | Screen]:
        return list(self._stream())

    @cached_property
    def _gaze(self) -> tuple[Floats, Floats]:
        x, y, start = np.empty_like(self.t), np.empty_like(self.t), 0
        for run in _runs(self._in_degrees()):
            rows = slice(start, start := start + len(run))
            x[rows], y[rows] = combined(run, "x"), combined(run, "y")
        return x, y

    def _in_degrees(self) -> Iterator[Entry]:
        screen, convert = self.screen, None
        for entry in self._stream():
            if isinstance(entry, Screen):
                screen, convert = self._given or entry, None
                continue
            if self.frame != DEGREES and isinstance(entry, np.ndarray | Target):
                convert = convert or self._converter(screen)
            if isinstance(entry, np.ndarray):
                for run in (entry[start : start + CHUNK] for start in range(0, len(entry), CHUNK)):
                    if convert:
                        for side in sides_of(run):
                            run[side + "x"], run[side + "y"] = convert(run[side + "x"], run[side + "y"])
                    yield run
            elif convert and isinstance(entry, Target):
                yield Target(entry.t, *map(float, convert(np.array(entry.x), np.array(entry.y))))
            else:
                yield entry

    def _stream(self) -> Iterator[Entry | Screen]:
        if "_loaded" in vars(self):
            yield from (joined([entry]) if isinstance(entry, np.ndarray) else entry for entry in self._loaded)
        else:
            with reading(self.path):
                yield from (entry for entry in self.entries() if not isinstance(entry, np.ndarray) or len(entry))

    def _converter(self, screen: Screen | None) -> Convert:
        try:
            return self.frame.converter(screen)
        except Error as error:
            raise Error(f"{self.path} {error}") from None


def _runs(entries: Iterable[Entry | Screen]) -> Iterator[Samples]:
    return (entry for entry in entries if isinstance(entry, np.ndarray))
