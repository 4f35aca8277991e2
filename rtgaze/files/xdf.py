"""XDF, as LabRecorder writes it."""

import io
import logging
import re
import struct
from dataclasses import dataclass, replace
from typing import Any
from xml.etree.ElementTree import fromstring

import numpy as np

from rtgaze import vendors
from rtgaze.errors import Error
from rtgaze.extras import require
from rtgaze.files.parts.columnar import InMemory
from rtgaze.files.parts.dialect import Dialect, words
from rtgaze.files.parts.file import File, decode
from rtgaze.files.parts.frames import DEGREES, NORM, PIXELS, AnyFrame, Frame, Scene
from rtgaze.files.parts.guesses import settle
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.parts.tables import rows_of
from rtgaze.files.recording import Recording
from rtgaze.messages.stream import Marker

Stream = dict[str, Any]

HEADER, SAMPLES = 2, 3  # tags of chunks

FRAMES: dict[str | None, AnyFrame] = {
    "px": PIXELS,
    "norm": NORM,
    "norm-up": Frame("norm", "bottom-left"),
    "degrees": DEGREES,
    "ray": DEGREES,
    "neon": Scene(vendors.NEON_CAMERA.to_degrees),
}


@dataclass
class _Header:
    name: str
    type: str
    is_text: bool
    width: int
    rows: int = 0

    def holds_markers(self) -> bool:
        return self.is_text or self.type.lower() == "markers"

    def may_hold_gaze(self, options: ReadOptions) -> bool:
        named = self.name == options.stream if options.stream else re.search("(?i)gaze|eye", self.type + self.name)
        return bool(named and self.rows and not self.is_text)


def read(file: File, options: ReadOptions) -> Recording | None:
    if not file.head.startswith(b"XDF:"):
        return None
    from rtgaze.files.parts.table import recording

    headers, streams, is_cut = _load(file, options)
    number, channels = _gaze(file, headers, streams, options)
    stream = streams[number]
    values = np.asarray(stream["time_series"], float)
    columns = {role.replace("confidence", "valid"): values[:, index] for role, index in channels.columns.items()}
    t = stream["time_stamps"]
    if "device_t" in columns:  # this relay stamps on arrival, so the tracker's steps are truer
        own = columns.pop("device_t") / 1e3
        t = own + np.median(t - own)
    dialect = Dialect(
        "xdf",
        {role: words(role) for role in ("t", *columns)},
        FRAMES.get(channels.units, DEGREES),
        tracked=lambda confidence: confidence >= vendors.PUPIL_CONFIDENCE,
        lost_at=(0, -vendors.EYELINK_MISSING - 1) * (channels.relay == "eyelink"),
        direction=vendors.pupil_degrees if channels.units == "ray" else None,
    )
    rows = rows_of(InMemory(file, {"t": t, **columns}), replace(dialect, time_unit="s"))
    rows.notes.append(f"gaze is from the stream {headers[number].name!r}, read as a {channels.relay} stream")
    rows.notes += ["the file was cut short, as by a crash, and is read as far as the cut"] * is_cut
    if channels.relay == "generic":  # the convention does not settle the origin
        frame = FRAMES.get(channels.units)
        units = options.units or (frame.units if isinstance(frame, Frame) else None)
        origin = options.origin or ("top-left" if frame == NORM else None)  # only Tobii's relay states that unit
        settle(rows, ReadOptions(units=units, origin=origin, lost_value=options.lost_value))
    markers = [
        Marker(float(stamp), " ".join(cell if header.is_text else f"{cell:g}" for cell in cells).strip())
        for number, header in headers.items()
        if header.holds_markers()
        for stamp, cells in zip(streams[number]["time_stamps"], streams[number]["time_series"], strict=True)
    ]
    return recording(rows, ReadOptions()).add_markers(markers)


def _load(file: File, options: ReadOptions) -> tuple[dict[int, _Header], dict[int, Stream], bool]:
    """Each stream's header, those streams that may be gaze or markers, and whether the file is cut short."""
    pyxdf = require("pyxdf", "xdf")
    with file.open() as stream:
        data = stream.read()
    logger = logging.getLogger("pyxdf.pyxdf")
    logger.addFilter(_stop_at_damage)
    try:
        headers, end = _survey(data)
        wanted = [number for number, each in headers.items() if each.may_hold_gaze(options) or each.holds_markers()]
        # Fitting the stamps to a line, as it would by default, hides dropped samples.
        streams = pyxdf.load_xdf(io.BytesIO(data[:end]), wanted, dejitter_timestamps=False)[0] if wanted else []
        return headers, {each["info"]["stream_id"]: each for each in streams}, end < len(data)
    except Exception as error:  # whatever its parsers raise
        raise Error(f"{file.path} is a damaged XDF file ({error}); copy it again") from None
    finally:
        logger.removeFilter(_stop_at_damage)


def _stop_at_damage(record: logging.LogRecord) -> bool:
    """pyxdf would log it, and leave out samples. Its warnings are of ordinary things, in its own terms."""
    if record.levelno >= logging.ERROR and "footer" not in record.getMessage():
        raise ValueError("a chunk cannot be read")
    return False


def _survey(data: bytes) -> tuple[dict[int, _Header], int]:
    """The streams, and where the whole chunks end. pyxdf allocates for any count, so each must fit its chunk."""

    def number(at: int) -> tuple[int, int]:
        if data[at] not in (1, 4, 8):
            raise ValueError(f"byte {at} begins no chunk")
        return int.from_bytes(data[at + 1 : at + 1 + data[at]], "little"), at + 1 + data[at]

    at, headers, written = len(b"XDF:"), {}, len(data.rstrip(b"\0"))  # a crash may leave zeros
    while at < written:
        size, start = number(at)
        if start + size > len(data):
            break
        tag, stream = struct.unpack("<HI", data[start : start + 6].ljust(6, b"\0"))
        if tag == HEADER:
            text = fromstring(decode(data[start + 6 : start + size])).findtext
            is_text, width = text("channel_format") == "string", int(text("channel_count", ""))
            headers[stream] = _Header(text("name", ""), text("type", ""), is_text, width)
        if tag == SAMPLES:
            rows = number(start + 6)[0]
            if rows * (1 + headers[stream].width) > size:
                raise ValueError(f"the chunk at byte {at} is too short for its samples")
            headers[stream].rows += rows
        at = start + size
    return headers, at


def _gaze(
    file: File, headers: dict[int, _Header], streams: dict[int, Stream], options: ReadOptions
) -> tuple[int, vendors.Channels]:
    chosen = [(number, header.name) for number, header in headers.items() if header.may_hold_gaze(options)]
    found = [(number, channels) for number, name in chosen if (channels := _channels(name, streams[number], options))]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(f"{each.name!r} ({each.type}, {each.rows} rows)" for each in headers.values())
    raise Error(
        f"{file.path} holds {len(found) or 'no known'} gaze stream{'s' * bool(found)} among {listed or 'none'}; "
        "choose with --stream NAME, and if need be --columns x=CHANNEL,y=CHANNEL"
    )


def _channels(name: str, stream: Stream, options: ReadOptions) -> vendors.Channels | None:
    try:
        listed = stream["info"]["desc"][0]["channels"][0]["channel"]
    except (KeyError, IndexError, TypeError):
        listed = []
    width = stream["time_series"].shape[1]
    described = [{key: str(texts[0] or "") for key, texts in (each or {}).items()} for each in listed[:width]]
    if not options.columns:
        return vendors.lsl_channels(name, described)
    places = {str(place + 1): place for place in range(width)}
    places |= {each.get("label", ""): place for place, each in enumerate(described)}
    roles = {role: label for role, label in options.roles().items() if role != "t"}
    if not set(roles.values()) <= places.keys():
        return None
    return vendors.Channels("generic", {role: places[label] for role, label in roles.items()}, None)
