"""Fitting `icnn`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from rtgaze.detectors.icnn import CHANNELS, DELAYS, HALF, HIDDEN, KERNELS, KNEE, SHAPES
from rtgaze.detectors.parts.grid import TICK
from rtgaze.detectors.parts.models import save_model
from rtgaze.detectors.parts.viterbi import STATES
from rtgaze.evaluate import Labelled
from rtgaze.training.ticks import Run, runs_of

STEPS, BATCH, CROP = 600, 16, 256  # the crop is in ticks
NOISE = 0.02  # the most that is added to a crop, in degrees


class Network(nn.Module):
    """Scores every tick of a crop at once, as the detector does one by one."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            nn.Conv1d(CHANNELS[i], CHANNELS[i + 1], size, dilation=2**i) for i, size in enumerate(KERNELS)
        )
        self.dense = nn.Conv1d(2 * sum(CHANNELS[1:]), HIDDEN, 1)
        self.output = nn.Conv1d(HIDDEN, STATES, 1)

    def forward(self, velocity: torch.Tensor) -> torch.Tensor:
        """From (crop, axis, tick) in `KNEE`s, to (crop, label, tick) for all but the `HALF` ticks at each end."""
        pace = velocity.square().sum(1, keepdim=True).sqrt()
        columns = torch.cat([velocity, pace], 1) * (pace.log1p() / pace.clamp(min=1e-12))
        count, seen = velocity.shape[2] - 2 * HALF, []
        for index, block in enumerate(self.blocks):
            spacing, columns = 2**index, block(columns).relu()
            columns = torch.maximum(columns[..., spacing:], columns[..., :-spacing])
            seen += [columns.narrow(2, HALF - DELAYS[index] + side * spacing, count) for side in (-1, 1)]
        scores: torch.Tensor = self.output(self.dense(torch.cat(seen, 1)).relu())
        return scores

    def save(self, path: Path) -> None:
        layers = [layer for layer in self.modules() if isinstance(layer, nn.Conv1d)]
        rows = (
            torch.vstack([layer.weight.permute(2, 1, 0).flatten(0, 1), *[*layer.parameters()][1:]]) for layer in layers
        )
        save_model(path, "icnn", {name: weights.detach().numpy() for name, weights in zip(SHAPES, rows, strict=True)})


def velocities(run: Run) -> torch.Tensor:
    """As complex numbers, in `KNEE`s."""
    position = run.x + 1j * run.y
    return torch.tensor(np.diff(position, prepend=position[0]) / (TICK * KNEE), dtype=torch.complex64)


def fit(recordings: Sequence[Labelled], path: Path, seed: int, steps: int = STEPS) -> None:
    runs = runs_of(recordings, HALF)
    spare = torch.zeros(CROP + 2 * HALF)
    velocity = torch.cat([*map(velocities, runs), spare])
    labels = torch.cat([*(torch.tensor(np.pad(run.labels, HALF)) for run in runs), spare]).long() - 1
    starts = torch.nonzero(labels >= 0)[:, 0] - HALF - CROP // 2
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = Network()
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps)
        for _ in range(steps):
            ticks = starts[torch.randint(len(starts), (BATCH, 1))].clamp(min=0) + torch.arange(CROP + 2 * HALF)
            scores = network(_varied(velocity[ticks]))
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(scores, labels[ticks[:, HALF:-HALF]], ignore_index=-1))
            optimiser.step()
            schedule.step()
    network.save(path)


def _varied(velocity: torch.Tensor) -> torch.Tensor:
    """Each crop turned, scaled a little and given some noise, none of which changes its labels."""
    crops, ticks = velocity.shape
    turn = torch.polar((0.15 * torch.randn(crops, 1)).exp(), 2 * torch.pi * torch.rand(crops, 1))
    noise = torch.randn(crops, 2, ticks + 1).diff() * torch.rand(crops, 1, 1) * NOISE / (TICK * KNEE)
    return torch.view_as_real(velocity * turn).transpose(1, 2) + noise
