"""Fit the landing network, and write it to rtgaze/triggers/landing.json. Needs torch, and about a minute.

python tools/fit_landing.py CORPUS/train
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from score_triggers import saccades

from rtgaze.compiled.track import Track
from rtgaze.evaluate import load
from rtgaze.geometry import Floats
from rtgaze.triggers import landing
from rtgaze.triggers.landing import INPUTS, MEMORY, OUTPUTS, RECALLED, TIME, WIDTH, Flight, describe

SEED, STEPS = 0, 16_000
SETS = {"hollywood2": (24, 100), "lund2013": (8, 34), "irf": (4, 8), "gazecom": (4, 370)}  # copies; rows in a batch
LONGEST = 0.15  # seconds; a longer saccade is two, or a mistake
QUANTILE = 0.92  # above 0.9, since errors on the saccades that it is fitted to are a little small

Rows = NDArray[np.float32]


@numba.njit
def examples(flights: Any, tracks: Any, t: Floats, x: Floats, y: Floats, first: int, interval: float) -> Rows:
    """For each sample from `first` on: the inputs, then the way and the time to the last one."""
    flight, track = flights[0], tracks[0]
    track.interval, track.tracked_from = interval, 0
    rows = np.empty((len(t) - first, INPUTS + 3), np.float32)
    for index in range(len(t)):
        track.newest, point = index, track.points[index]
        point.t, point.x, point.y = t[index], x[index], y[index]
        if np.isnan(point.x):
            track.tracked_from = index + 1
        if index >= first:
            describe(flight, track)
            way = complex(x[-1] - point.x, y[-1] - point.y) / complex(flight.heading_x, flight.heading_y)
            row = rows[index - first]
            row[:INPUTS] = flight.values[0, :INPUTS]
            row[INPUTS], row[INPUTS + 1], row[INPUTS + 2] = way.real, way.imag, t[-1] - point.t
    return rows


def varied(folder: Path, copies: int, random: np.random.Generator) -> torch.Tensor:
    """Each saccade mirrored, turned and stretched a little, and now and then through a slower or noisier tracker."""
    flight, track, rows = Flight.allocate(), Track.allocate(), []
    for recording in load([folder]):
        gaze, interval = recording.x + 1j * recording.y, float(np.median(np.diff(recording.t)))
        for first, last in saccades(recording):
            for copy in range(copies if 0 < recording.t[last] - recording.t[first] < LONGEST else 0):
                every = max(round(0.004 / interval), 1) if random.random() < 0.15 else 1
                kept = np.arange(last, max(first - round(MEMORY / interval), -1), -every)[::-1]
                path = gaze[kept] * np.exp(random.normal(0, 0.06) + 1j * random.normal(0, 0.1))
                if random.random() < 0.1:
                    path[:-1] += random.normal(0, random.uniform(0, 0.2), (len(kept) - 1, 2)) @ [1, 1j]
                t, start = recording.t[kept] * np.exp(random.normal(0, 0.04)), int(kept.searchsorted(first))
                x, y = path.real * (-1) ** copy, path.imag.copy()
                rows.append(examples(flight, track, t, x, y, start, interval * every))
    return torch.from_numpy(np.concatenate(rows))


def blurred(inputs: torch.Tensor, small: int) -> torch.Tensor:
    """So that no saccade can be known by heart; the first rows come from the `small` sets."""
    inputs[:, :2] += 0.1 * torch.randn(len(inputs), 2)
    inputs[:, 6:RECALLED] += 0.1 * torch.rand(len(inputs), 1) * torch.randn(len(inputs), RECALLED - 6)
    inputs[:small, RECALLED:] *= (torch.rand(small, landing.BINS) > 0.3).repeat_interleave(2, 1)
    return inputs


def fit(sets: list[torch.Tensor]) -> list[NDArray[np.float32]]:
    """Each layer's weights, with a row for each input and then the bias."""
    sizes = [size for _, size in SETS.values()]

    def draw(times: int) -> torch.Tensor:
        return torch.cat([s[torch.randint(len(s), (times * n,))] for s, n in zip(sets, sizes, strict=True)])

    # Neighbouring speeds are nearly the same; whitening brings out their differences, and folds into the first layer.
    usual = draw(100)[:, :INPUTS]
    variances, axes = torch.linalg.eigh(torch.cov(usual.T))
    mean, whiten = usual.mean(0), axes @ torch.diag((variances + 0.1).rsqrt()) @ axes.T / 2
    layers = [torch.nn.Linear(*shape) for shape in ((INPUTS, WIDTH), (WIDTH, WIDTH), (WIDTH, OUTPUTS))]
    net = torch.nn.Sequential(layers[0], torch.nn.Hardswish(), layers[1], torch.nn.Hardswish(), layers[2])
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.06, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=STEPS)
    for _ in range(STEPS):
        inputs, way, time = torch.split(draw(1), [INPUTS, 2, 1], dim=1)
        answer = net((blurred(inputs, sum(sizes[:-1])) - mean) @ whiten)
        error = (answer[:, :2] - way).norm(dim=1)
        excess = (error.detach() + 1e-3).log() - answer[:, 3]
        mistimed = (answer[:, 2].exp() - time[:, 0] / TIME).abs()
        loss = error + 0.3 * mistimed + 0.5 * torch.maximum(QUANTILE * excess, (QUANTILE - 1) * excess)
        optimiser.zero_grad()
        loss.mean().backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        layers[0].weight[:] = layers[0].weight @ whiten.T
        layers[0].bias.sub_(layers[0].weight @ mean)
        return [torch.vstack([layer.weight.T, layer.bias]).numpy() for layer in layers]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder, random = parser.parse_args().folder, np.random.default_rng(SEED)
    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    layers = fit([varied(folder / name, copies, random) for name, (copies, _) in SETS.items()])
    model = {"fitted_on": list(SETS), "seed": SEED, "layers": [each.astype(float).round(4).tolist() for each in layers]}
    Path(landing.__file__).with_suffix(".json").write_text(json.dumps(model, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
