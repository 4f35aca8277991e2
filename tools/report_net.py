"""The figures of docs/net.md: accuracy and calibration on each set, and the plot of delay against false alarms.

python tools/report_net.py CORPUS/validation [--model FILE] [--only SET ...] [--plot FILE.png]
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import rtgaze
from rtgaze.detectors.net import Net
from rtgaze.evaluate import Labelled, degraded, evaluate, load
from rtgaze.labels import FIXATION, LOST, PSO, PURSUIT, SACCADE

SETS = ("hollywood2", "hollywood2-62hz", "gazecom", "lund2013", "hmr", "irf", "ibdt")
CAUTIONS = (0.3, 0.5, 0.7, 0.85, Net().caution, 0.98, 0.995)
CLAIMS = {
    "onset.fixation": [FIXATION],
    "onset.saccade": [SACCADE, PSO],
    "onset.pursuit": [PURSUIT],
    "onset.blink": [LOST],
}


def recordings_of(corpus: Path, name: str) -> list[Labelled]:
    recordings = load([corpus / name.removesuffix("-62hz")])
    return list(degraded(recordings, 8, 0.1) if name.endswith("-62hz") else recordings)


def calibration_error(recordings: list[Labelled], model: Path | None) -> float:
    """Expected calibration error, in ten bins, of each onset's `p` against the coders' label for that moment."""
    rows = []
    for t, x, y, truth, _ in recordings:
        for message in rtgaze.detect(t, x, y, model=model).messages:
            if message.topic in CLAIMS and (label := truth[np.searchsorted(t, message.t)]):
                rows.append((message.fields()["p"], label in CLAIMS[message.topic]))
    p, right = np.array([row for row in rows if not np.isnan(row[0])]).T
    return float(np.abs(np.bincount((10 * p).astype(int).clip(0, 9), p - right)).sum() / len(p))


def table(corpus: Path, names: list[str], model: Path | None) -> None:
    print("| Set | Settled | Live | `ibdt` | `ivt` | Onsets caught | Delay, ms | False a minute | Calibration error |")
    for name in names:
        recordings, excused = recordings_of(corpus, name), name == "ibdt"
        net = evaluate(recordings, catch_up_is_pursuit=excused, model=model)
        rules = [evaluate(recordings, catch_up_is_pursuit=excused, detector=d).settled.mean_f1 for d in ("ibdt", "ivt")]
        cells = [f"{score:.3f}" for score in (net.settled.mean_f1, net.live.mean_f1, *rules, net.onset_recall)]
        cells += [f"{net.onset_delay_ms:.1f}", f"{net.false_alarms_per_minute:.1f}"]
        print("|", " | ".join([name, *cells, f"{calibration_error(recordings, model):.3f}"]), "|")


def plot(corpus: Path, model: Path | None, path: Path) -> None:
    hollywood2 = recordings_of(corpus, "hollywood2")
    curves = {
        "62 Hz: Hollywood2, thinned, 0.1° of noise added": list(degraded(hollywood2, 8, 0.1)),
        "250 Hz: Hollywood2, thinned": list(degraded(hollywood2, 2, 0)),
        "500 Hz: Hollywood2": hollywood2,
        "1000 Hz: irf (one person)": recordings_of(corpus, "irf"),
    }
    figure = Figure((8, 4.8), layout="constrained")
    axes = figure.subplots()
    for name, recordings in curves.items():
        results = [evaluate(recordings, model=model, caution=caution) for caution in CAUTIONS]
        points = np.array([(result.false_alarms_per_minute, result.onset_delay_ms) for result in results])
        (line,) = axes.plot(*points.T, ".-", label=name)
        axes.plot(*points[CAUTIONS.index(Net().caution)], "o", color=line.get_color(), fillstyle="none", markersize=10)
        for caution, point in zip(CAUTIONS, points, strict=True):
            axes.annotate(f"{caution:g}", point, (4, 4), textcoords="offset points", color=line.get_color(), size=7)
    axes.set_xscale("symlog", linthresh=1)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="false alarms a minute", ylabel="mean delay, ms", xlim=(-0.1, None), ylim=(0, None))
    axes.set_title("Saccade onsets at each caution; the default is ringed")
    axes.legend(fontsize=8)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--only", nargs="+", default=SETS, choices=SETS)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    table(arguments.corpus, arguments.only, arguments.model)
    if arguments.plot:
        plot(arguments.corpus, arguments.model, arguments.plot)


if __name__ == "__main__":
    main()
