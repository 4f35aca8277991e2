"""XDF, as LabRecorder writes it."""

import io
import logging
import re
import struct
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import fromstring

import numpy as np

from rtgaze import vendors
from rtgaze.errors import Error
from rtgaze.extras import require
from rtgaze.files.parts.dialect import Dialect, words
from rtgaze.files.parts.file import File, decode
from rtgaze.files.parts.frames import DEGREES, NORM, PIXELS, AnyFrame, Frame, Scene
from rtgaze.files.parts.guesses import settled
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.parts.tables import in_memory, rows_of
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


def read(file: File, options: ReadOptions) -> Recording | None:
    if not file.head.startswith(b"XDF:"):
        return None
    from rtgaze.files.parts.table import recording

    streams, is_cut = _load(file)
    stream, channels = _gaze(file, streams, options)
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
    rows = rows_of(in_memory(file, {"t": t, **columns}), replace(dialect, time_unit="s"))
    rows.notes.append(f"gaze is from the stream {_text(stream, 'name')!r}, read as a {channels.relay} stream")
    rows.notes += ["the file was cut short, as by a crash, and is read as far as the cut"] * is_cut
    if channels.relay == "generic":  # the convention does not settle the origin
        frame = FRAMES.get(channels.units)
        units = options.units or (frame.units if isinstance(frame, Frame) else None)
        origin = options.origin or ("top-left" if frame == NORM else None)  # only Tobii's relay states that unit
        rows = settled(rows, ReadOptions(units=units, origin=origin, lost_value=options.lost_value))
    markers = [
        Marker(float(stamp), " ".join(texts).strip())
        for each in streams
        if _text(each, "channel_format") == "string"
        for stamp, texts in zip(each["time_stamps"], each["time_series"], strict=True)
    ]
    markers += [
        Marker(float(stamp), " ".join(f"{code:g}" for code in codes))
        for each in streams
        if _text(each, "channel_format") != "string" and _text(each, "type").lower() == "markers"
        for stamp, codes in zip(each["time_stamps"], each["time_series"], strict=True)
    ]
    return recording(rows, ReadOptions()).add_markers(markers)


def _load(file: File) -> tuple[list[Stream], bool]:
    """Its streams, and whether it is cut short."""
    pyxdf = require("pyxdf", "xdf")
    with file.open() as stream:
        data = stream.read()
    logger = logging.getLogger("pyxdf.pyxdf")
    logger.addFilter(_stop_at_damage)
    try:
        end = _whole_chunks(data)
        # Fitting the stamps to a line, as it would by default, hides dropped samples.
        return pyxdf.load_xdf(io.BytesIO(data[:end]), dejitter_timestamps=False)[0], end < len(data)
    except Exception as error:  # whatever its parsers raise
        raise Error(f"{file.path} is a damaged XDF file ({error}); copy it again") from None
    finally:
        logger.removeFilter(_stop_at_damage)


def _stop_at_damage(record: logging.LogRecord) -> bool:
    """pyxdf would log it, and leave out samples. Its warnings are of ordinary things, in its own terms."""
    if record.levelno >= logging.ERROR and "footer" not in record.getMessage():
        raise ValueError("a chunk cannot be read")
    return False


def _whole_chunks(data: bytes) -> int:
    """Where they end. pyxdf allocates for any count that it reads, so each must fit its chunk."""

    def number(at: int) -> tuple[int, int]:
        if data[at] not in (1, 4, 8):
            raise ValueError(f"byte {at} begins no chunk")
        return int.from_bytes(data[at + 1 : at + 1 + data[at]], "little"), at + 1 + data[at]

    at, widths, written = len(b"XDF:"), {}, len(data.rstrip(b"\0"))  # a crash may leave zeros
    while at < written:
        size, start = number(at)
        if start + size > len(data):
            break
        tag, stream = struct.unpack("<HI", data[start : start + 6].ljust(6, b"\0"))
        if tag == HEADER:
            widths[stream] = int(fromstring(decode(data[start + 6 : start + size])).findtext("channel_count", ""))
        if tag == SAMPLES and number(start + 6)[0] * (1 + widths[stream]) > size:
            raise ValueError(f"the chunk at byte {at} is too short for its samples")
        at = start + size
    return at


def _gaze(file: File, streams: list[Stream], options: ReadOptions) -> tuple[Stream, vendors.Channels]:
    numeric = [each for each in streams if len(each["time_stamps"]) and _text(each, "channel_format") != "string"]
    if options.stream:
        chosen = [each for each in numeric if _text(each, "name") == options.stream]
    else:
        chosen = [each for each in numeric if re.search("(?i)gaze|eye", _text(each, "type") + _text(each, "name"))]
    found = [(each, channels) for each in chosen if (channels := _channels(each, options))]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(f"{_text(s, 'name')!r} ({_text(s, 'type')}, {len(s['time_stamps'])} rows)" for s in streams)
    raise Error(
        f"{file.path} holds {len(found) or 'no known'} gaze stream{'s' * bool(found)} among {listed or 'none'}; "
        "choose with --stream NAME, and if need be --columns x=CHANNEL,y=CHANNEL"
    )


def _channels(stream: Stream, options: ReadOptions) -> vendors.Channels | None:
    try:
        listed = stream["info"]["desc"][0]["channels"][0]["channel"]
    except (KeyError, IndexError, TypeError):
        listed = []
    width = stream["time_series"].shape[1]
    described = [{key: str(texts[0] or "") for key, texts in (each or {}).items()} for each in listed[:width]]
    if not options.columns:
        return vendors.lsl_channels(_text(stream, "name"), described)
    places = {str(place + 1): place for place in range(width)}
    places |= {each.get("label", ""): place for place, each in enumerate(described)}
    roles = {role: name for role, name in options.roles().items() if role != "t"}
    if not set(roles.values()) <= places.keys():
        return None
    return vendors.Channels("generic", {role: places[name] for role, name in roles.items()}, None)


def _text(stream: Stream, key: str) -> str:
    return str((stream["info"].get(key) or [""])[0] or "")
