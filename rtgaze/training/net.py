"""Fitting the weights of `net`: from scratch, or on from the shipped ones to a lab's own labels."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rtgaze.detectors.net import model
from rtgaze.detectors.net.model import HIDDEN, IS_PURSUIT, WINDOW
from rtgaze.evaluate import Labelled
from rtgaze.training.net_lessons import QUESTIONS, Course
from rtgaze.training.net_simulated import Random, simulated
from rtgaze.training.net_torch import Model

BATCH = 64
REUSE, POOL = 4, 2048  # a new batch of crops is made after so many steps, and so many crops are kept to draw from
IMPORTANCE = ((0.5, 4.0, 1.0, 1.0, 0.0), (0.3, 2.0, 0.6, 0.5, 1.0))  # of each question: when settled, and live
SIMULATED = 200  # recordings
RATE, GENTLE_RATE, DECAY = 8e-3, 1e-3, 0.1
CLOSING_STEPS = 0.07  # as a share of the steps
TEACHERS, TEACHERS_STEPS = 3, 0.3  # how many, and the share of the steps that each gets: too few to learn by heart

log = logging.getLogger("rtgaze")


class Pool:
    """The latest crops. Each is drawn a few times, so that making them is a small part of the work."""

    def __init__(self, courses: Sequence[Course], random: Random, device: str, teachers: Sequence[Model] = ()) -> None:
        self.teachers = [teacher.eval() for teacher in teachers]
        self.courses, self.random, self.device, self.made = courses, random, device, 0
        self.shares = np.array([course.share for course in courses])
        self.columns: list[Tensor] = []

    def add(self, count: int) -> None:
        chosen = self.random.choice(len(self.courses), count, p=self.shares / self.shares.sum())
        crops = [self.courses[index].crop(self.random) for index in chosen]
        fresh = [torch.from_numpy(np.stack(column)).to(self.device) for column in zip(*crops, strict=True)]
        if self.teachers:
            self._soften(*fresh)
        self.columns = self.columns or [new.new_empty(POOL, *new.shape[1:]) for new in fresh]
        for column, new in zip(self.columns, fresh, strict=True):
            column[self.made % POOL :][:count] = new
        self.made += count

    def draw(self) -> list[Tensor]:
        """A batch of each field of `Crop`, with ticks first."""
        rows = torch.from_numpy(self.random.choice(min(self.made, POOL), BATCH, replace=False)).to(self.device)
        return [column[rows].transpose(0, 1).contiguous() for column in self.columns]

    @torch.no_grad()
    def _soften(self, inputs: Tensor, quick: Tensor, targets: Tensor, *rest: Tensor) -> None:
        """Coders disagree on slow pursuit, and a network learns a small set's whims by heart. Several agree on less."""
        answers = [teacher(inputs.transpose(0, 1), quick.transpose(0, 1))[0] for teacher in self.teachers]
        agreed = torch.stack(answers)[..., IS_PURSUIT].mean(0).sigmoid().transpose(0, 1)
        targets[..., IS_PURSUIT].lerp_(agreed, rest[-1][..., None])


def fit(network: Model, pool: Pool, steps: int, rate: float) -> None:
    network.to(pool.device)
    matrices, biases = ([p for p in network.parameters() if p.ndim == ndim] for ndim in (2, 1))
    groups = [{"params": matrices, "weight_decay": DECAY}, {"params": biases, "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), fused=True)
    importance, state = torch.tensor(IMPORTANCE, device=pool.device), torch.zeros(2, 1, BATCH, HIDDEN).to(pool.device)
    pool.add(BATCH)
    for step in range(steps):
        for group in optimiser.param_groups:
            group["lr"] = rate * min((step + 1) / (0.04 * steps), 1 - step / steps)
        if step % REUSE == 0:
            pool.add(BATCH)
        inputs, quick, targets, weights, warm, _ = pool.draw()
        # A crop from mid-stream starts in the state that another ended in, so that long streams hold no surprise.
        state = state.detach() * warm.T
        answers, state = network(
            inputs, quick, state, WINDOW if step % 4 else WINDOW - 12
        )  # slow trackers cut it short
        loss = functional.binary_cross_entropy_with_logits(answers[..., :QUESTIONS], targets, weights * importance)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.05)
        optimiser.step()
        if step % 500 == 0:
            log.info("step %d of %d: loss %.4f", step, steps, loss.item())


def _simulated_course(random: Random) -> Course:
    return Course(simulated(SIMULATED, random), share=0.14, disguise=0.97, bend=0.3)


def train(courses: Sequence[Course], path: Path, seed: int, steps: int, device: str = "cpu") -> None:
    """Fit a new network to `courses` and simulated gaze, and write it to `path`."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    courses = [*courses, _simulated_course(random)]
    teachers = [Model() for _ in range(TEACHERS)]
    for teacher in teachers:
        fit(teacher, Pool(courses, random, device), round(TEACHERS_STEPS * steps), RATE)
    network = Model()
    fit(network, Pool(courses, random, device, teachers), steps, RATE)
    _close(network, courses, seed, math.ceil(CLOSING_STEPS * steps), device)
    model.save(network.weights(), path)


def _close(network: Model, courses: Sequence[Course], seed: int, steps: int, device: str) -> None:
    """A few gentle steps on the coders' own labels settle whose idea of pursuit prevails."""
    torch.manual_seed(seed)
    pool = Pool(courses, np.random.default_rng(seed), device)
    pool.shares = np.array([course.last_share or course.share for course in courses])
    fit(network, pool, steps, GENTLE_RATE)


def fine_tune(recordings: Sequence[Labelled], path: Path, seed: int, steps: int = 150) -> None:
    """Adapt the shipped network to these labels, and write a model for `Engine("net", model=path)`.

    Simulated gaze stays in the mix, so that movements which the recordings lack are not forgotten.
    """
    torch.manual_seed(seed)
    network, random = Model(), np.random.default_rng(seed)
    network.take(model.shipped())
    courses = [Course(recordings, share=0.86, disguise=0.1), _simulated_course(random)]
    fit(network, Pool(courses, random, "cpu"), steps, GENTLE_RATE)
    model.save(network.weights(), path)
