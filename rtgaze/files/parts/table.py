"""The one reader of tables: rows in some dialect become the log."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from rtgaze import labels, log
from rtgaze.errors import Error
from rtgaze.files.parts.dialect import sides_in, words
from rtgaze.files.parts.file import damaged
from rtgaze.files.parts.options import PER_SECOND, TIME_UNITS, ReadOptions
from rtgaze.files.parts.rows import Rows
from rtgaze.files.parts.runs import mean_of_eyes, narrow
from rtgaze.files.parts.tally import RESET, without_gaps
from rtgaze.files.parts.timeline import halve_repeats, messages_first
from rtgaze.files.recording import Labels, Recording
from rtgaze.geometry import Floats, Screen
from rtgaze.messages.stream import Marker, Target

RATES = 9.0, 5000.0  # Hz; less than a thousandfold apart, so that only one unit of time can fit
LOOK = 1000  # samples from which the clock is judged and a screen is measured
LONGEST_LOOK = 200_000  # rows in which to find them


def recording(rows: Rows, options: ReadOptions) -> Recording:
    clock = Clock(rows, options)
    made = Recording(
        rows.path,
        rows.dialect.format,
        lambda: messages_first(_Reading(rows, clock).entries()),
        rows.dialect.frame,
        head_worn=rows.dialect.direction is not None,
        assumptions=rows.notes,
    )
    if "label" in rows.places:
        made.read_truth = lambda: _labels(rows, "label")
    if "vendor_label" in rows.places:
        made.read_vendor_labels = lambda: _labels(rows, "vendor_label")
    return made


def first_samples(rows: Rows, count: int) -> pl.DataFrame:
    taken: list[pl.DataFrame] = []
    for frame in rows:
        taken.append(frame.filter(frame["sample"]))
        if sum(map(len, taken)) >= count:
            break
    if not any(map(len, taken)):
        raise Error(f"{rows.path} ({rows.dialect.format}) holds no gaze samples; export it again with its samples")
    return pl.concat(taken).head(count)


class Clock:
    """What a table's time stamps count."""

    def __init__(self, rows: Rows, options: ReadOptions) -> None:
        self._rows, self._options = rows, options
        head = first_samples(rows, LOOK)
        stamps = head["t"].to_numpy() if "t" in head else np.arange(len(head), dtype=float)
        steps = without_gaps(np.diff(stamps))
        step = float(steps.mean()) if len(steps) else math.nan
        self.per_second = self._per_second("t", step)
        self.step = step / self.per_second
        self.events_per_second = math.nan
        if "event_t" in head:
            ratio = np.ptp(head["event_t"].to_numpy()) / max(np.ptp(stamps), 1e-9)
            self.events_per_second = self._per_second("event_t", step * ratio)
        self.halves = self.per_second == 1e3 and 0.45 < step < 0.55 and bool(np.isin(steps, (0, 1)).all())
        if self.halves:
            rows.notes.append("each millisecond has two samples, so the second is taken to be 0.5 ms later")
        if len(steps) > 5 and not 1 <= step / self.per_second * 1e5 <= 1e5:
            raise Error(f"{rows.path} has samples {self.step:g} s apart; check --time-unit, and that these are samples")

    def _per_second(self, role: str, step: float) -> float:
        rows, options = self._rows, self._options
        if role not in rows.places:
            if options.rate_hz is None:
                raise Error(f"{rows.path} has no column of times; name it with --columns t=NAME, or add --rate-hz")
            return options.rate_hz
        name = rows.table.names[rows.places[role][0]]
        if unit := options.time_unit or TIME_UNITS.get(words(name).rpartition(" ")[2]):
            return PER_SECOND[unit]
        # Labs' scripts rescale a vendor's stamps and keep their name, which shows as a rate that no tracker has.
        if (unit := rows.dialect.time_unit) and not 0 < 2 * step * RATES[1] < PER_SECOND[unit]:
            return PER_SECOND[unit]
        if options.rate_hz and step == 1:
            return options.rate_hz
        for fitting, per_second in PER_SECOND.items():
            if step * RATES[0] <= per_second <= step * RATES[1]:
                rows.notes.append(f"{name!r} is taken to be in {fitting}, which gives {per_second / step:.0f} Hz")
                return per_second
        raise Error(f"{rows.path} does not say what unit {name!r} is in; add --time-unit s, ms, us or ns")


class _Reading:
    """One pass over a table."""

    def __init__(self, rows: Rows, clock: Clock) -> None:
        self._rows, self._dialect, self._clock = rows, rows.dialect, clock
        self._sides = sides_in(rows.places)
        self._count, self._stamp, self._t = 0, math.nan, math.nan
        self._marker: str | None = None
        self._target = np.full((2, 1), np.inf)

    def entries(self) -> Iterator[log.Entry | Screen]:
        for name, named in itertools.groupby(self._trials(), lambda pair: pair[0]):
            frames = _with_samples(frame for _, frame in named)
            screen = None
            if self._dialect.screen:
                screen, frames = self._measured(frames)
            for index, frame in enumerate(frames):
                yield from self._frame(frame, name if index == 0 else None, screen if index == 0 else None)

    def _trials(self) -> Iterator[tuple[str | None, pl.DataFrame]]:
        """Frames within one trial or recording, and its name."""
        name = None
        for frame in map(self._with_fresh_markers, self._rows):
            if "trial" not in frame:
                yield None, frame
                continue
            start = 0
            for length, value in frame["trial"].rle().struct.unnest().iter_rows():
                name = name if value is None else f"{self._rows.table.names[self._rows.places['trial'][-1]]} {value}"
                yield name, frame.slice(start, length)
                start += length

    def _with_fresh_markers(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Text that stays on from sample to sample is one marker."""
        if "marker" not in frame:
            return frame
        texts = frame["marker"]
        fresh = texts.is_not_null() & (texts.ne_missing(texts.shift(1, fill_value=self._marker)) | ~frame["sample"])
        self._marker = texts[-1]
        return frame.hstack([fresh.alias("fresh")])

    def _measured(self, frames: Iterator[pl.DataFrame]) -> tuple[Screen | None, Iterator[pl.DataFrame]]:
        assert self._dialect.screen
        tracked = pl.any_horizontal(pl.col(side + "x").is_finite() for side in self._sides)
        taken, usable = [], []
        for frame in frames:
            taken.append(frame)
            usable.append(frame.filter("sample", tracked))
            if sum(map(len, usable)) >= LOOK or sum(map(len, taken)) > LONGEST_LOOK:
                break
        head = pl.concat(usable).head(LOOK)
        return self._dialect.screen(head) if len(head) else None, itertools.chain(taken, frames)

    def _frame(self, frame: pl.DataFrame, trial: str | None, screen: Screen | None) -> Iterator[log.Entry | Screen]:
        is_sample = frame["sample"].to_numpy()
        rows = frame if is_sample.all() else frame.filter(frame["sample"])
        samples = self._samples(rows)
        t = samples["t"]
        steps = np.diff(t, prepend=self._t)
        pauses = steps < -RESET
        if trial and len(t):
            pauses[0] |= steps[0] <= 0 or steps[0] > 2.5 * self._clock.step
        opening = [(0, Marker(float(t[0]), trial))] if trial and len(t) else []
        messages: list[tuple[int, Marker | Target]] = [
            *opening,
            *self._markers(frame, is_sample, t),
            *self._targets(rows, t),
        ]
        waiting = sorted(messages, key=lambda pair: pair[0])[::-1]
        starts = sorted({0, *np.flatnonzero(pauses).tolist()})
        for start, stop in zip(starts, [*starts[1:], len(t) + 1], strict=True):
            if pauses[start : start + 1].any():
                yield log.Pause()
            if screen and start == 0:
                yield screen
            while waiting and waiting[-1][0] < stop:
                yield waiting.pop()[1]
            yield samples[start:stop]
        self._t = t[-1] if len(t) else self._t

    def _samples(self, rows: pl.DataFrame) -> log.Samples:
        dialect, clock = self._dialect, self._clock
        column = {each.name: each.to_numpy() for each in rows.get_columns() if each.dtype == pl.Float64}
        stamps = column["t"] if "t" in column else np.arange(self._count, self._count + len(rows), dtype=float)
        t = (halve_repeats(stamps, self._stamp) if clock.halves else stamps) / clock.per_second
        self._count, self._stamp = self._count + len(rows), stamps[-1] if len(rows) else self._stamp
        samples = narrow(t, self._sides)
        for side in self._sides:
            x, y = column[side + "x"], column[side + "y"]
            tracked = np.isfinite(x + y)
            for value in dialect.lost_at:
                tracked &= (x != value) | (y != value)
            if (valid := column.get(side + "valid", column.get("valid"))) is not None:
                tracked &= dialect.tracked(valid)
            if "blink" in column:
                tracked &= np.isnan(column["blink"])
            if dialect.direction:
                x, y = dialect.direction(x, y, *[column[role] for role in (side + "z",) if role in column])
            samples[side + "x"], samples[side + "y"] = np.where(tracked, x, np.nan), np.where(tracked, y, np.nan)
            own = [side + "pupil"] if side + "pupil" in column else ["pupil"] if side else ["left_pupil", "right_pupil"]
            sizes = [np.where(column[role] > 0, column[role], np.nan) for role in own if role in column]
            samples[side + "pupil"] = mean_of_eyes(sizes) if sizes else np.nan
        return samples

    def _markers(self, frame: pl.DataFrame, is_sample: np.ndarray, t: Floats) -> list[tuple[int, Marker]]:
        """Each with the number of samples before it."""
        if "fresh" not in frame or not frame["fresh"].any():
            return []
        where, clock = np.flatnonzero(frame["fresh"].to_numpy()), self._clock
        before = (np.cumsum(is_sample) - is_sample)[where]
        near = np.minimum(before, len(t) - 1)
        times = t[near] if len(t) else np.full(len(where), self._t)
        if "event_t" in frame and len(t):
            own = frame["event_t"].to_numpy()
            times = times + np.nan_to_num(own[where] - own[is_sample][near]) / clock.events_per_second
        elif "t" in frame:
            own = frame["t"].to_numpy()[where] / clock.per_second
            times = np.where(is_sample[where] | np.isnan(own), times, own)
        found = zip(before.tolist(), times.tolist(), frame["marker"].filter(frame["fresh"]), strict=True)
        return [(row, Marker(time, text)) for row, time, text in found if math.isfinite(time)]

    def _targets(self, rows: pl.DataFrame, t: Floats) -> list[tuple[int, Target]]:
        if "target_x" not in rows or "target_y" not in rows or not len(rows):
            return []
        places = rows.select("target_x", "target_y").to_numpy(writable=True).T
        nowhere = ~np.isfinite(places).all(axis=0) | ((places == -1).all(axis=0) & (-1 in self._dialect.lost_at))
        places[:, nowhere] = np.inf  # which, unlike NaN, equals itself
        changes = np.flatnonzero((places != np.hstack([self._target, places[:, :-1]])).any(axis=0))
        self._target = places[:, -1:]
        shown = np.where(nowhere, np.nan, places)[:, changes].tolist()
        return list(zip(changes.tolist(), map(Target, t[changes].tolist(), *shown), strict=True))


def _with_samples(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Join each frame that has no sample to a neighbour, by which its messages can be timed."""
    held: list[pl.DataFrame] = []
    for frame in frames:
        if frame["sample"].any() and any(each["sample"].any() for each in held):
            yield pl.concat(held)
            held = []
        held.append(frame)
    if held:
        yield pl.concat(held)


def _labels(rows: Rows, role: str) -> Labels:
    parts = []
    for frame in replace(rows, with_labels=True):
        frame = frame.filter("sample")
        text = frame[role].str.to_lowercase().str.replace(r"[.,]0*$", "").fill_null("0")
        codes = text.replace_strict({"0": labels.UNCLASSIFIED, **rows.dialect.labels}, default=None)
        if role == "label" and len(wrong := codes.is_null().arg_true()):
            fault = f"{frame[role][wrong[0]]!r} is not one of the labels {', '.join(rows.dialect.labels)}"
            raise damaged(rows.path, frame["line"][wrong[0]], fault)
        parts.append(codes.fill_null(labels.UNCLASSIFIED).cast(pl.UInt8).to_numpy())
    return np.concatenate(parts)
