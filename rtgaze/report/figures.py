"""The figures that several kinds of report share."""

import itertools
from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from rtgaze.geometry import Floats
from rtgaze.measures.gaze import Points
from rtgaze.measures.main_sequence import FASTEST
from rtgaze.report.chart import BLUE, GREY, HEAT, INK, ORANGE, PALETTE, RED, Chart, limits
from rtgaze.report.page import Figure

POSITION = "x (°)", "y (°)"
EYE_COLOURS = {"combined": BLUE, "left": BLUE, "right": ORANGE}
SPELT = {"°": "degrees", "/s": "a second", "/min": "a minute"}
MOST_FIXATIONS, MOST_DOTS = 150, 1500
HEAT_COLUMNS, HEAT_SIGMA = 80, 1.0


def eye_name(eye: str) -> str:
    return "gaze" if eye == "combined" else f"{eye} eye"


def plane(z: Points, columns: int, height: int, least: float = 4.0) -> Chart:
    (left, right), (low, high) = (limits(part, least=least, trim=0.003) for part in (z.real, z.imag))
    return Chart((left - 1, right + 1), (low - 1, high + 1), POSITION, columns, height, square=True)


def scanpath(z: Points, durations: Floats, columns: int = 3, height: int = 240, title: str = "Scanpath") -> Figure:
    chart, shown = plane(z, columns, height), slice(MOST_FIXATIONS)
    chart.line(z[shown].real, z[shown].imag, GREY, 0.7)
    chart.dots(z[shown].real, z[shown].imag, BLUE, np.minimum(1 + 6 * np.sqrt(durations[shown]), 12), 0.35)
    chart.dots(z[:1].real, z[:1].imag, RED, 2.5, 1)
    which = f"The first {MOST_FIXATIONS} of {len(z)}" if len(z) > MOST_FIXATIONS else len(z)
    return Figure(chart.svg(), title, note=f"{which} fixations and pursuits: larger is longer, and red is the first.")


def heat_map(z: Points, weights: Floats | None = None, columns: int = 3, height: int = 240) -> Figure:
    chart, known = plane(z, columns, height, least=8), np.isfinite(z)
    step = (chart.x[1] - chart.x[0]) / HEAT_COLUMNS
    bins = max(round((chart.y[1] - chart.y[0]) / step), 1), HEAT_COLUMNS
    weights = None if weights is None else weights[known]
    counts = np.histogram2d(z[known].imag, z[known].real, bins, (chart.y, chart.x), weights=weights)[0]
    heat = np.sqrt(ndimage.gaussian_filter(counts, HEAT_SIGMA / step, mode="constant"))
    chart.cells(np.where(heat > heat.max() / 32, heat / (heat.max() or 1), np.nan), chart.x, chart.y, HEAT)
    return Figure(chart.svg(), "Heat map", note="Time at each place: darker is longer.")


def main_sequence(
    saccades: Mapping[str, tuple[Floats, Floats]], columns: int = 3, height: int = 240, speed: str = "Peak"
) -> Figure:
    """Amplitudes and velocities, by the name of their colour."""
    usable = {name: np.array(pair)[:, pair[1] < FASTEST] for name, pair in saccades.items()}
    amplitudes, velocities = np.concatenate([np.empty((2, 0)), *usable.values()], axis=1)
    ends = [limits(values, [0], least=2, trim=0.001 * (len(values) > 1000))[1] for values in (amplitudes, velocities)]
    chart = Chart((0, ends[0]), (0, ends[1]), ("Amplitude (°)", f"{speed} velocity (°/s)"), columns, height)
    colours, many = dict(zip(usable, itertools.cycle(PALETTE))), len(amplitudes) > 100
    for name, pairs in usable.items():
        x, y = pairs[:, :: len(amplitudes) // MOST_DOTS + 1]
        chart.dots(x, y, colours[name], 3 - 1.3 * many, 0.7 - 0.25 * many)
    note = "" if len(amplitudes) else "No saccade has a velocity, which needs 180 Hz or more."
    return Figure(chart.svg(), "Main sequence", colours if len(colours) > 1 else {}, note)


def by_group(
    groups: Mapping[str, Floats], title: str, unit: str, columns: int = 3, rule: float | None = None, note: str = ""
) -> Figure:
    """A dot for each person, over the median and the quartiles."""
    values = [*groups.values(), np.array([] if rule is None else [0, rule])]
    least = 0.05 * max(abs(end) for end in limits(*values, least=0.02))
    chart = Chart(
        (-0.5, len(groups) - 0.5),
        limits(*values, least=least),
        ("", SPELT.get(unit, unit)),
        columns,
        190,
        names=list(groups),
    )
    for (place, own), colour in zip(enumerate(groups.values()), itertools.cycle(PALETTE)):
        if len(own := own[np.isfinite(own)]):
            low, middle, high = np.quantile(own, [0.25, 0.5, 0.75])
            chart.line(place + 0.28 * np.array([-1, 1, 1, -1, -1]), [low, low, high, high, low], GREY, 1)
            chart.line([place - 0.28, place + 0.28], [middle, middle], INK, 1.8)
            chart.dots(place + 0.4 * ((np.arange(len(own)) * 0.618 + 0.5) % 1 - 0.5), own, colour)
    if rule is not None:
        chart.rule(RED, y=rule)
    return Figure(chart.svg(), title, note=note)
