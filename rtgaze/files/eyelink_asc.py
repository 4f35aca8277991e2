"""EyeLink's text format."""

import math
import re
from collections.abc import Iterator

import numpy as np

from rtgaze import labels, log
from rtgaze.files.parts import eyelink
from rtgaze.files.parts.file import File, count, damaged, decode, leave_out
from rtgaze.files.parts.frames import PIXELS
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.parts.timeline import halve_repeats, messages_first
from rtgaze.files.recording import Labels, Recording

ENOUGH = 8  # pieces of the file after which the resolutions seen so far will do

_FIELD = r"[ \t]+-?[\d.,]+"
_FLAGS = r"[ \t]+[.ICR]{3}(?:[.CR]{2})?(?!\S)"
_SIGNS = re.compile(
    r"(?i)\n(?:\*\* (?:CONVERTED FROM|DATE:)|MSG[ \t]+\d[.\d]* |START[ \t]+\d[.\d]*[ \t]+(?:LEFT|RIGHT))"
)
# An export of samples alone is known by its flags, or by the converter's fixed widths.
_BARE_SAMPLE = re.compile(rf"\s*\d+(?:\.[05])?(?:(?:{_FIELD}){{3,16}}{_FLAGS}|(?:\t [ \d-]{{4}}\.\d|\t   \.){{3}})")
_MESSAGE = re.compile(rb"MSG[ \t]+(\d+(?:\.\d*)?)[ \t]*(.*)", re.I)
_BLOCK = re.compile(rb"(START(?=[ \t]+\d)|SAMPLES)[ \t](.*)", re.I)
_RESOLUTION = re.compile(rb"\nEND[ \t].*RES[ \t]+(\d+(?:\.\d*)?)[ \t]+(\d+(?:\.\d*)?)")
_EVENT = re.compile(rb"\nE(FIX|SACC|BLINK)[ \t]+([LR])[ \t]+(\d+(?:\.\d*)?)[ \t]+(\d+(?:\.\d*)?)")
_LABELS = {b"FIX": labels.FIXATION, b"SACC": labels.SACCADE, b"BLINK": labels.LOST}


def read(file: File, options: ReadOptions) -> Recording | None:
    if options.columns or not (_SIGNS.search("\n" + file.text[:16384]) or _BARE_SAMPLE.match(file.text)):
        return None
    header = _header(file)
    notes: list[str] = []
    eyes = 0 if re.search(r"(?im)^(START|SAMPLES)\s.*(LEFT|RIGHT)", header) else _eyes_by_shape(header, notes)
    layout = re.search(r"(?im)^SAMPLES[ \t]+(\w+)", header)
    rate = re.search(r"(?im)^SAMPLES\s.*RATE[ \t]+(\d+(?:\.\d*)?)", header)
    recording = Recording(
        file.path,
        "eyelink_asc",
        lambda: messages_first(_entries(file, eyes, notes)),
        eyelink.NOT_GAZE if layout and layout[1].upper() in ("HREF", "PUPIL") else PIXELS,
        rate_hz=float(rate[1]) if rate else None,
        assumptions=notes,
        read_vendor_labels=lambda: _vendor_labels(file, recording),
    )
    eyelink.set_screen(recording, header, _resolutions(file))
    return recording


def _header(file: File) -> str:
    """The lines that describe the file, and its first sample."""
    kept: list[bytes] = []
    for lines in file.pieces():
        text = b"\n" + lines.text
        sample = re.search(rb"\n\d[\d.,]*(?:[ \t]+[-\d.,]+){3}.*", text)
        kept += re.findall(rb"(?i)\n(?:START|SAMPLES|MSG.*_COORDS).*", text[: sample.start() if sample else None])
        if sample:
            return decode(b"".join([*kept[-100:][::-1], sample[0]]))  # the latest first
    return decode(b"".join(kept[-100:]))


def _eyes_by_shape(header: str, notes: list[str]) -> int:
    sample = header.rpartition("\n")[2]
    flags = re.search(rf"(?<=\S){_FLAGS}", sample)
    both = len(flags[0].strip()) == 5 if flags else len(sample.split()) >= 7
    notes.append(
        f"with no header, rows are taken to be time, then x, y and pupil of {'both eyes' if both else 'one eye'}"
    )
    return log.BOTH if both else 0


def _resolutions(file: File) -> Iterator[tuple[float, float]]:
    """Pixels per degree, which each block gives only at its end."""
    found = False
    for index, lines in enumerate(file.pieces()):
        for across, up in _RESOLUTION.findall(b"\n" + lines.text) if b"R" in lines.text else ():
            found |= float(across) > 1
            yield float(across), float(up)
        if found and index >= ENOUGH:
            return


def _entries(file: File, eyes: int, notes: list[str]) -> Iterator[log.Entry]:
    from rtgaze.files.parts import asc_scan

    scan, stamp, recording = asc_scan.scanner(), math.nan, False
    for text, first, last in file.pieces():
        if last:
            text = _without_cut_line(text, first, notes)
        lines = count(text, b"\n")
        buffer, starts, samples = np.frombuffer(text, np.uint8), np.empty(lines, np.int64), log.samples(lines)
        at = row = 0
        while at < len(text):
            why, at, stop, noted = scan(buffer, at, eyes, samples, row, starts)
            for start in starts[:noted].tolist():
                if message := _MESSAGE.match(text, start):
                    yield eyelink.marker(float(message[1]), decode(message[2]).strip())
            if stop > row:
                run, row, recording = samples[row:stop], stop, True
                ms, stamp = halve_repeats(run["t"], stamp), run["t"][-1]
                run["t"] = ms / 1e3
                eyelink.mark_loss(run)
                yield run
            end = text.find(b"\n", at)
            # Between blocks, a line that begins with a digit may be the rest of a message.
            if why == asc_scan.AT_DAMAGE and not _continues_message(text, at):
                fault = f"{decode(text[at:end])[:60]!r} is not a whole sample"
                raise damaged(file.path, first + text.count(b"\n", 0, at), fault)
            if block := _BLOCK.match(text, at):
                words = block[2].upper().split()
                eyes = log.LEFT * (b"LEFT" in words) + log.RIGHT * (b"RIGHT" in words) or eyes
                if recording and block[1].upper() == b"START":
                    recording, stamp = False, math.nan
                    yield log.Pause()
            at = end + 1 if why != asc_scan.AT_END else at


def _continues_message(text: bytes, at: int) -> bool:
    """Whether the line at `at` follows a message, and is words."""
    above = text[text.rfind(b"\n", 0, max(at - 1, 0)) + 1 : at]
    return above.startswith(b"MSG") and b"\t" not in text[at : text.find(b"\n", at)]


def _without_cut_line(text: bytes, first: int, notes: list[str]) -> bytes:
    """A last sample is cut if it has fewer fields than the one above, or no line end and a shorter last field."""
    whole = text.rstrip(b"\n\0\x1a")
    *before, final = (line.split() for line in whole.rsplit(b"\n", 20)[-20:])
    above = next((line for line in reversed(before) if line and line[0][:1].isdigit()), None)
    if final and final[0][:1].isdigit() and above:
        unended = not text.endswith(b"\n")
        needed = len(above) if unended else 7 if len(above) >= 8 and len(above[7]) == 5 else 4
        if len(final) < needed or (unended and b"." not in final[-1] and b"." in above[-1]):
            leave_out(first + count(whole, b"\n"), notes, "cut short")
            return whole[: whole.rfind(b"\n") + 1]
    return whole + b"\n"


def _vendor_labels(file: File, recording: Recording) -> Labels:
    events = [
        (log.LEFT if eye == b"L" else log.RIGHT, _LABELS[kind], float(first), float(last))
        for lines in file.pieces()
        for kind, eye, first, last in _EVENT.findall(b"\n" + lines.text)
    ]
    return eyelink.event_labels(recording.t, events)
