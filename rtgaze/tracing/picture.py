"""The picture of a trace: fixations over the regions, and the alignment beneath."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rtgaze.extras import require
from rtgaze.regions import Region
from rtgaze.tracing.protocols import Protocol
from rtgaze.tracing.trace import Trace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PREDICTED, UNPREDICTED, QUIET = "#1769b5", "#d1391f", "#777777"
MOST_LABELS = 60  # more would only hide one another
TEXT: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False}


def picture(trace: Trace, protocol: Protocol, regions: Sequence[Region], title: str = "") -> "Figure":
    """Predicted fixations are blue discs tied to their regions; unpredicted ones are red squares."""
    require("matplotlib", "plots")
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 7), layout="constrained")
    scene, line = figure.subplots(2, 1, height_ratios=(5, 1))
    heading = f"{trace.method} tracing: {trace.strategy[:80]}, mismatch {trace.mismatch:.2f}"
    scene.set_title(f"{title}\n{heading}".strip(), parse_math=False)
    _scene(scene, trace, protocol, regions)
    _alignment(line, trace)
    return figure


def _scene(axes: Any, trace: Trace, protocol: Protocol, regions: Sequence[Region]) -> None:
    centres = {}
    for region in regions:
        outline = np.array(region.outline())
        low, high = outline.min(axis=0), outline.max(axis=0)
        centres[region.name] = (low + high) / 2
        axes.fill(*outline.T, facecolor="#f4f4f4", edgecolor="#bbbbbb")
        corner = TEXT | {"ha": "left", "va": "top", "xytext": (3, -3), "textcoords": "offset points"}
        axes.annotate(region.name, (low[0], high[1]), color="#444444", size=11, **corner)
    axes.plot(protocol.x, protocol.y, color=QUIET, linewidth=0.6, alpha=0.6, scalex=False, scaley=False)
    for predicted, colour, marker in ((True, PREDICTED, "o"), (False, UNPREDICTED, "s")):
        own = [fixation for fixation in trace.fixations if (fixation.target is not None) == predicted]
        x, y, duration = np.reshape([(f.x, f.y, f.offset - f.onset) for f in own], (-1, 3)).T
        label = "predicted" if predicted else "unpredicted"
        axes.scatter(x, y, 130 + 500 * duration.clip(0, 1), colour, marker=marker, alpha=0.85, zorder=3, label=label)
    for number, fixation in enumerate(trace.fixations if len(trace.fixations) <= MOST_LABELS else (), 1):
        axes.text(fixation.x, fixation.y, str(number), color="white", size=9, zorder=4, **TEXT)
        if fixation.target is not None:
            axes.plot(*np.transpose([(fixation.x, fixation.y), centres[fixation.target]]), ":", color=PREDICTED)
    axes.set(aspect="equal", adjustable="datalim", xlabel="x (degrees)", ylabel="y (degrees)")
    axes.legend(loc="lower right", markerscale=0.5)


def _alignment(axes: Any, trace: Trace) -> None:
    steps = trace.alignment[:MOST_LABELS]
    for place, step in enumerate(steps):
        colour = UNPREDICTED if step.target is None else PREDICTED if step.fixations else QUIET
        first, last = (step.fixations[end] + 1 if step.fixations else 0 for end in (0, -1))
        numbers = "missed" if not first else str(first) if first == last else f"{first}–{last}"
        style = TEXT | {"color": colour, "rotation": 0 if len(steps) <= 16 else 90}
        axes.text(place, 1, step.target or "?", size=12, weight="bold", **style)
        axes.text(place, 0, numbers, size=10, **style)
    axes.set(xlim=(-0.6, len(steps) - 0.4 + (not steps)), ylim=(-0.6, 1.6), xticks=[])
    axes.set_yticks([1, 0], ["model", "fixations"])
    if len(trace.alignment) > len(steps):
        axes.set_xlabel(f"the first {len(steps)} of {len(trace.alignment)} steps")
