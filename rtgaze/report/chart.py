"""Axes and marks, as inline SVG."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import ArrayLike

from rtgaze.geometry import Floats

PAGE = 900  # the width that a row of charts shares
BLUE, ORANGE, GREEN, PURPLE, RED, GREY, INK = (
    "#1f6fb5",
    "#d9730d",
    "#1b8a6b",
    "#8a56b8",
    "#c8323c",
    "#98a2b3",
    "#1c2330",
)
PALETTE = BLUE, ORANGE, GREEN, PURPLE, RED, GREY
HEAT = "#ffffff", "#fde9b5", "#f7a845", "#d8452b", "#6d0f2a"
DIVERGING = "#2166ac", "#92c5de", "#f7f7f7", "#f4a582", "#b2182b"
PRIORITY = "#3d0f5e", "#39568c", "#22868d", "#4fbf6b", "#f8e83a"
LEVELS = 16  # of a map's colours

Limits = tuple[float, float]


def limits(*values: ArrayLike, least: float = 1.0, trim: float = 0.0) -> Limits:
    """About the values, less the share `trim` at each end, and at least `least` apart."""
    known = np.concatenate([np.ravel(each) for each in values]).astype(float)
    known = known[np.isfinite(known)]
    low, high = np.quantile(known, [trim, 1 - trim]) if len(known) else (0, 0)
    half = max((high - low) * 0.56, least / 2)
    return float((low + high) / 2 - half), float((low + high) / 2 + half)


class Chart:
    """Marks are given in the data's units, and cut off at the axes. With `square`, a unit is as long on both."""

    def __init__(
        self,
        x: Limits,
        y: Limits,
        labels: tuple[str, str],
        columns: int = 1,
        height: int = 200,
        square: bool = False,
        names: Sequence[str] = (),
    ) -> None:
        self._size = PAGE // columns, height
        self._left, self._width, self._height = 46, self._size[0] - 54, height - (42 if labels[0] else 28)
        if square:
            scale = max((x[1] - x[0]) / self._width, (y[1] - y[0]) / self._height)
            x = (sum(x) - scale * self._width) / 2, (sum(x) + scale * self._width) / 2
            y = (sum(y) - scale * self._height) / 2, (sum(y) + scale * self._height) / 2
        self.x, self.y, self._labels, self._names = x, y, labels, names
        self._marks: list[str] = []

    def line(
        self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1.2, opacity: float = 1, dash: int = 0
    ) -> None:
        """Broken at each NaN."""
        across, down = self._place(x, y)
        known = np.isfinite(across + down)
        moves = np.where(np.append(False, known[:-1]), "L", "M")[known]
        path = "".join(map("{}{:.1f} {:.1f}".format, moves, across[known], down[known]))
        style = f'stroke-width="{width}" stroke-opacity="{opacity}" stroke-dasharray="{dash}" stroke-linejoin="round"'
        self._marks.append(f'<path d="{path}" fill="none" stroke="{colour}" {style}/>')

    def trace(self, t: Floats, values: Floats, colour: str, width: float = 1.1, opacity: float = 1) -> None:
        """A line over rising times, in no more points than can be seen: the extremes of each pixel's column."""
        own = slice(*np.searchsorted(t, self.x))
        t, values = t[own], values[own]
        if len(t) > 3 * self._width:
            first = np.unique(np.searchsorted(t, np.linspace(t[0], t[-1], self._width, endpoint=False)))
            low, high = np.fmin.reduceat(values, first), np.fmax.reduceat(values, first)
            falls = np.gradient(low + high) < 0 if len(first) > 1 else False
            t, values = np.repeat(t[first], 2), np.where(falls, [high, low], [low, high]).T.ravel()
        self.line(t, values, colour, width, opacity)

    def rule(self, colour: str, x: float | None = None, y: float | None = None) -> None:
        self.line(self.x if x is None else [x, x], self.y if y is None else [y, y], colour, 1, dash=4)

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, radius: ArrayLike = 3, opacity: float = 0.7) -> None:
        rows = np.column_stack(np.broadcast_arrays(*self._place(x, y), radius))
        circles = (
            '<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}"/>'.format(*row) for row in rows[np.isfinite(rows).all(1)]
        )
        self._marks.append(f'<g fill="{colour}" fill-opacity="{opacity}">{"".join(circles)}</g>')

    def cells(self, shares: Floats, x: Limits, y: Limits, colours: Sequence[str], blank: str = "none") -> None:
        """A map of values from 0 to 1, whose rows run upward. NaN is `blank`."""
        levels = np.nan_to_num(np.clip(np.round(shares * LEVELS), 0, LEVELS), nan=-1).astype(int)
        paths: dict[int, list[str]] = {}
        for up, row in enumerate(levels.tolist()):
            column = 0
            for level, run in itertools.groupby(row):
                paths.setdefault(level, []).append(f"M{column} {up}h{(length := len(list(run)))}v1h-{length}z")
                column += length
        (x0, x1), (y0, y1) = self._place(x, y)
        frame = f"matrix({(x1 - x0) / levels.shape[1]:.4f} 0 0 {(y1 - y0) / len(levels):.4f} {x0:.1f} {y0:.1f})"
        fills = {level: _blend(colours, level / LEVELS) if level >= 0 else blank for level in paths}
        shapes = "".join(f'<path fill="{fills[level]}" d="{"".join(path)}"/>' for level, path in paths.items())
        self._marks.append(f'<g transform="{frame}" shape-rendering="crispEdges">{shapes}</g>')

    def strip(self, start: Floats, stop: Floats, colour: str) -> None:
        """Stretches of x, along the bottom."""
        left, right = self._place(start, 0)[0], self._place(stop, 0)[0]
        path = "".join(f"M{a:.1f} {self._height}H{b:.1f}v-7H{a:.1f}z" for a, b in zip(left, right, strict=True))
        self._marks.append(f'<path d="{path}" fill="{colour}"/>')

    def svg(self) -> Markup:
        left, width, height, grid, texts = self._left, self._width, self._height, [], []
        for at, text in enumerate(self._names) if self._names else _ticks(self.x, width / 55):
            across = float(self._place(at, 0)[0][0])
            grid.append("" if self._names else f"M{across:.1f} 0V{height}")
            texts.append(_text(across, height + 14, _cut(text, int(width / 6 / max(len(self._names), 1))), "middle"))
        for at, text in _ticks(self.y, height / 30):
            down = float(self._place(0, at)[1][0])
            grid.append(f"M0 {down:.1f}H{width}")
            texts.append(_text(-5, down + 4, text, "end"))
        texts.append(_text(width / 2, height + 30, self._labels[0], "middle"))
        texts.append(f'<g transform="rotate(-90)">{_text(-height / 2, 11 - left, self._labels[1], "middle")}</g>')
        return Markup(
            f'<svg viewBox="{-left} -6 {self._size[0]} {self._size[1]}" role="img" '
            f'aria-label="{escape(" against ".join(filter(None, self._labels[::-1])))}">'
            f'<path d="{"".join(grid)}" stroke="#eaedf2"/>'
            f'<svg width="{width}" height="{height}" style="width:{width}px;height:{height}px">'
            f"{''.join(self._marks)}</svg>"
            f'<rect width="{width}" height="{height}" fill="none" stroke="#c3cad6"/>{"".join(texts)}</svg>'
        )

    def _place(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        across = (np.atleast_1d(np.asarray(x, float)) - self.x[0]) / (self.x[1] - self.x[0]) * self._width
        down = (self.y[1] - np.atleast_1d(np.asarray(y, float))) / (self.y[1] - self.y[0]) * self._height
        return np.clip(across, -1e4, 1e4), np.clip(down, -1e4, 1e4)


def _ticks(span: Limits, most: float) -> list[tuple[float, str]]:
    rough = (span[1] - span[0]) / max(most, 2.5)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    places = [index * step for index in range(math.ceil(span[0] / step), math.floor(span[1] / step) + 1)]
    return [(at, f"{at:.6g}".replace("-", "−")) for at in places]


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: max(length - 1, 1)] + "…"


def _blend(colours: Sequence[str], share: float) -> str:
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in colours]).T
    return "#" + bytes(round(np.interp(share, np.linspace(0, 1, len(colours)), each)) for each in channels).hex()
