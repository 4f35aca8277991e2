"""Scores as text and as a plot."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rtgaze.errors import Error, UsageError
from rtgaze.evaluate import Evaluation
from rtgaze.evaluate.comparison import PUBLISHED, Row
from rtgaze.extras import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Evaluation) -> str:
    lines = [
        f"{'':8}{'sample F1':20}{'event F1':27}{'event F1, IoU 0.5'}",
        f"{'':8}{'fix   sacc  purs    ' * 2}{'mean   '}{'fix   sacc  purs    '}kappa  oscillation",
    ]
    for name, tier in (("settled", result.settled), ("live", result.live)):
        sample, event, iou = map(_three, (tier.sample_f1, tier.event_f1, tier.event_f1_iou))
        rest = f"{tier.mean_f1:5.3f}  {iou}   {tier.kappa:5.3f}  {tier.oscillation_f1:5.3f}"
        lines.append(f"{name:8}{sample}   {event}   {rest}")
    lines.append(
        f"saccade onsets: recall {result.onset_recall:.3f}, mean delay {result.onset_delay_ms:.1f} ms, "
        f"{result.false_alarms_per_minute:.1f} false alarms a minute, over {result.minutes:.1f} minutes"
    )
    return "\n".join(lines)


def table(rows: Sequence[Row], published: bool = False) -> str:
    """In Markdown, which also reads well in a terminal."""
    heads = ["Detector", "Mean F1", "Published", "Sample F1", "Event F1", "Live F1", "Look-ahead, ms", "µs a sample"]
    cells = [
        [
            row.detector,
            f"{row.score.settled.mean_f1:.3f}",
            f"{PUBLISHED[row.detector]:.3f}" if row.detector in PUBLISHED else "",
            _three(row.score.settled.sample_f1),
            _three(row.score.settled.event_f1),
            f"{row.score.live.mean_f1:.3f}",
            f"{1e3 * row.lookahead:.0f}",
            f"{row.cost_us:.2f}",
        ]
        for row in rows
    ]
    columns = [column for column in zip(heads, *cells, strict=True) if published or column[0] != "Published"]
    widths = [max(map(len, column)) for column in columns]
    lines = [list(map(str.ljust, line, widths)) for line in zip(*columns, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def blank_figure(path: Path) -> "Figure":
    """Made before the scoring, so that whatever stands in the plot's way is said at once."""
    require("matplotlib", "plots")
    from matplotlib.figure import Figure

    if path.suffix.lower() not in (".png", ".svg", ".pdf") or not path.parent.is_dir() or path.exists():
        raise UsageError(f"cannot make the plot {path}; name a new .png, .svg or .pdf file in a folder that exists")
    return Figure(figsize=(10, 6), dpi=90, layout="constrained")


def plot(figure: "Figure", rows: Sequence[Row], path: Path, published: bool = False) -> None:
    accuracy, wait, cost = figure.subplots(1, 3, sharey=True, width_ratios=(2, 1, 1))
    names = [row.detector for row in rows]
    accuracy.plot([row.score.settled.mean_f1 for row in rows], names, "o", label="settled")
    accuracy.plot([row.score.live.mean_f1 for row in rows], names, "o", color="C0", fillstyle="none", label="live")
    if published:
        known = [name for name in names if name in PUBLISHED]
        accuracy.plot([PUBLISHED[name] for name in known], known, "|", color="C3", markersize=10, label="published")
    accuracy.set_xlabel("mean F1")
    accuracy.invert_yaxis()
    accuracy.legend(loc="lower right")
    wait.plot([1e3 * row.lookahead for row in rows], names, "o")
    wait.set(xlabel="look-ahead, ms", xlim=(0, None))
    cost.plot([row.cost_us for row in rows], names, "o")
    cost.set(xlabel="CPU time for each sample, µs", xscale="log")
    cost.xaxis.set_major_formatter("{x:g}")
    for axes in (accuracy, wait, cost):
        axes.grid(color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
    try:
        with path.open("xb") as file:
            figure.savefig(file, format=path.suffix[1:].lower())
    except OSError as error:
        raise Error(f"cannot write {path} ({error.strerror}); choose another name") from None


def _three(scores: Iterable[float]) -> str:
    return " ".join(f"{score:5.3f}" for score in scores)
