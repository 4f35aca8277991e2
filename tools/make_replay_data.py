"""Write the simulated recordings in replay_data/.

python tools/make_replay_data.py replay_data
"""

import argparse
from pathlib import Path

import numpy as np

from rtgaze import Screen
from rtgaze.simulate import Simulation, simulate

SCREEN = Screen(px=(1920, 1080), mm=(531, 299), distance_mm=600)
ARFF_LABELS = np.array([0, 1, 2, 3, 2, 4])  # it counts the oscillation as saccade, and calls blinks noise


def write_arff(path: Path, gaze: Simulation) -> None:
    sizes = zip(("width_px", "height_px", "width_mm", "height_mm"), SCREEN.px + SCREEN.mm, strict=True)
    header = [
        "% Simulated gaze. The labels are the simulator's truth.",
        *(f"%@METADATA {name} {size}" for name, size in (*sizes, ("distance_mm", SCREEN.distance_mm))),
        "@RELATION simulated_gaze",
        *(f"@ATTRIBUTE {name} NUMERIC" for name in ("time", "x", "y", "confidence", "label")),
        "@DATA",
    ]
    x, y = np.nan_to_num(SCREEN.from_degrees(gaze.x, gaze.y))
    rows = np.column_stack([np.round(gaze.t * 1e6), x, y, ~np.isnan(gaze.x), ARFF_LABELS[gaze.labels]])
    np.savetxt(path, rows, "%d,%.1f,%.1f,%d,%d", header="\n".join(header), comments="")


def write_csv(path: Path, gaze: Simulation) -> None:
    rows = np.column_stack([gaze.t, gaze.x, gaze.y])
    np.savetxt(path, rows, "%.4f,%.3f,%.3f", header="time_s,x_deg,y_deg", comments="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    write_arff(folder / "simulated_250hz.arff", simulate(12, seed=0, rate=250))
    write_csv(folder / "simulated_60hz.csv", simulate(20, seed=1, rate=60, noise=0.1, loss=0.01))


if __name__ == "__main__":
    main()
