"""Time reading and replaying files beside their peers, on simulated gaze and on any real files that you name.

python tools/bench_files.py [FOLDER]     # parsing, file to events, and two jobs against one
python tools/bench_files.py --stream 1   # memory and time of `rtgaze replay` on files of 0.1 and 1 GB
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import psutil
from peers import race
from table import against, duration, row

import rtgaze
from rtgaze.batch import find
from rtgaze.simulate import simulate

SCREEN = rtgaze.Screen(px=(1920, 1080), mm=(531, 299), distance_mm=600)
GEOMETRY = ["--screen", "1920x1080", "--size-mm", "531x299", "--distance-mm", "600"]
TRIAL = 100_000  # rows, at 1000 Hz
OPENING = """** CONVERTED FROM simulated.edf using edfapi 4.2 on Mon Jan  1 00:00:00 2024
** DATE: Mon Jan  1 00:00:00 2024
** VERSION: EYELINK II 1
**

MSG\t1 DISPLAY_COORDS 0 0 1919 1079
"""
START = """MSG\t{0} TRIALID {0}
MSG\t{0} RECCFG CR 1000 2 1 L
MSG\t{0} GAZE_COORDS 0.00 0.00 1919.00 1079.00
START\t{0} \tLEFT\tSAMPLES\tEVENTS
PUPIL\tAREA
EVENTS\tGAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2
SAMPLES\tGAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2
"""


def write(path: Path, rows: float = np.inf, size: float = np.inf) -> Path:
    """Trial after trial, as ASC or CSV, up to so many rows or bytes."""
    gaze, is_asc = simulate(TRIAL / 1000, seed=0, rate=1000), path.suffix == ".asc"
    points = zip(*SCREEN.from_degrees(gaze.x, gaze.y), strict=True)
    form, lost = (
        ("\t{:7.1f}\t{:7.1f}\t  800.0\t...", "\t   .\t   .\t    0.0\t...") if is_asc else (",{:.2f},{:.2f}", ",,")
    )
    tails = pl.Series([form.format(x, y) if x == x else lost for x, y in points])
    with path.open("wb") as file:
        file.write(OPENING.encode() if is_asc else b"time_ms,x_px,y_px\n")
        first = 1_000_000
        while rows > 0 and file.tell() < size:
            count = int(min(rows, len(tails)))
            lines = pl.int_range(first, first + count, eager=True).cast(str) + tails[:count]
            ending = f"END\t{first + count} \tSAMPLES\tEVENTS\tRES\t  37.90\t  37.80\n"
            text = lines.str.join("\n").item() + "\n"
            file.write((START.format(first) + text + ending if is_asc else text).encode())
            first, rows = first + count, rows - count
    return path


def beside_peers(folder: Path, rows: int) -> None:
    import mne
    import pymovements as pm

    warnings.simplefilter("ignore")
    path, table = write(folder / "peers.asc", rows), write(folder / "peers.csv", rows)

    experiment = pm.Experiment(1920, 1080, 53.1, 29.9, 60, "upper left", 1000)
    from_csv = partial(pm.gaze.from_csv, time_column="time_ms", time_unit="ms", pixel_columns=["x_px", "y_px"])

    def to_events(read: Callable[..., Any], path: Path) -> None:
        gaze = read(path, experiment=experiment)
        gaze.pix2deg()
        gaze.pos2vel()
        gaze.detect("ivt")

    size = f"{rows:,} simulated rows"
    peers = {
        "pymovements": lambda: pm.gaze.from_asc(path),
        "MNE": lambda: mne.io.read_raw_eyelink(path, verbose="error"),
    }
    compare(f"parse ASC, {size}", partial(times_of, path), peers)
    peers = {"pymovements": lambda: from_csv(table), "polars alone": lambda: pl.read_csv(table)}
    compare(f"parse CSV, {size}", partial(times_of, table), peers)
    for name, file, read in (("ASC", path, pm.gaze.from_asc), ("CSV", table, from_csv)):
        peers = {"pymovements": partial(to_events, read, file)}
        compare(f"{name} to events, I-VT, {size}", partial(events_of, file), peers)


def real_files(folder: Path) -> None:
    """The longest of each format that has a peer, or a library beneath it."""
    import eyelinkio
    import h5py

    def iohub_tables(path: Path) -> None:
        with h5py.File(path) as root:
            for name in ("eyetracker/BinocularEyeSampleEvent", "experiment/MessageEvent"):
                root[f"data_collection/events/{name}"][:]

    peers: dict[str, tuple[str, Callable[[Path], object]]] = {
        "eyelink_edf": ("eyelinkio", eyelinkio.read_edf),
        "iohub": ("h5py alone", iohub_tables),
        "tobii_prolab": ("polars alone", partial(pl.read_csv, separator="\t", decimal_comma=True, ignore_errors=True)),
    }
    found = []
    for path in find([folder]):
        with suppress(rtgaze.Error):
            found.append((len((recording := rtgaze.read(path)).t), recording.format, path))
    for format, (rows, path) in {format: (rows, path) for rows, format, path in sorted(found)}.items():
        if format in peers:
            peer, read = peers[format]
            compare(f"parse {format}, {rows:,} real rows", partial(times_of, path), {peer: partial(read, path)})


def times_of(path: Path) -> object:
    return rtgaze.read(path).t


def events_of(path: Path) -> object:
    return rtgaze.replay(path, screen=SCREEN, detector="ivt").events


def compare(job: str, ours: Callable[[], object], peers: dict[str, Callable[[], object]]) -> None:
    best = race({"rtgaze": ours, **peers}, rounds=4)
    seconds = best.pop("rtgaze")
    row(job, duration(seconds), "; ".join(against(peer, theirs, seconds) for peer, theirs in best.items()))


def replay(*arguments: str | Path) -> tuple[float, float]:
    """The command's seconds, and its peak memory in MB."""
    command = [sys.executable, "-m", "rtgaze", "replay", *map(str, arguments), *GEOMETRY, "--overwrite"]
    one_thread = os.environ | dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, env=one_thread, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
        if process.returncode:
            sys.exit(process.stderr.read().decode())
    return time.perf_counter() - start, peak / 1e6


def two_jobs(folder: Path, files: int) -> None:
    first, study = write(folder / "one.asc", 1e6), folder / "study"
    study.mkdir()
    for number in range(files):
        os.link(first, study / f"p{number}.asc")
    replay(first, "--out", folder / "out")  # so that all is compiled
    one, two = (replay(study, "--out", folder / jobs, "--jobs", jobs, "--format", "parquet")[0] for jobs in "12")
    row(f"{files} files of a million rows, `--jobs 2`", duration(two), against("one job", one, two))


def streaming(folder: Path, gigabytes: float) -> None:
    replay(write(folder / "small.asc", 1000), "--out", folder / "out")  # so that all is compiled
    for suffix, kind in ((".asc", "csv"), (".csv", "parquet")):
        smaller = 0.0
        for size in (gigabytes / 10, gigabytes):
            path = write(folder / f"large{suffix}", size=size * 1e9)
            seconds, peak = replay(path, "--out", folder / "out", "--format", kind)
            growth = f"{seconds / smaller:.1f}× the time for 10× the size" if smaller else ""
            row(f"`rtgaze replay`, {size:g} GB of {suffix} to {kind}", f"{duration(seconds)}, {peak:.0f} MB", growth)
            path.unlink()
            smaller = seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, help="of real recordings")
    parser.add_argument("--stream", type=float, metavar="GB")
    parser.add_argument("--files", type=int, default=30, help="in the study; 0 leaves it out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.stream:
            streaming(Path(name), options.stream)
            return
        for rows in (10_000, 1_000_000):
            beside_peers(Path(name), rows)
        if options.folder:
            real_files(options.folder)
        if options.files:
            two_jobs(Path(name), options.files)


if __name__ == "__main__":
    main()
