"""What tracing gives: plain values, ready to be drawn or stored."""

from typing import Literal

import msgspec

Method = Literal["target", "fixation", "point"]


class Fixation(msgspec.Struct, frozen=True):
    onset: float
    offset: float
    x: float
    y: float
    target: str | None  # the region that the model says it was for; None if it was unpredicted


class Step(msgspec.Struct, frozen=True):
    """A predicted look and the fixations that made it, which are none if it was missed; or unpredicted fixations."""

    target: str | None
    fixations: tuple[int, ...]  # places in `Trace.fixations`


class Trace(msgspec.Struct, frozen=True):
    """A protocol, aligned with the path through a model that explains it best."""

    method: Method
    fixations: list[Fixation]
    alignment: list[Step]
    rules: list[str]  # in the order that they fired
    strategy: str  # the model's first choice among rules
    mismatch: float  # lower is better; compare it only between models, on one protocol, by one method

    @property
    def predicted(self) -> list[str]:
        """The looks that the path predicts, made or not."""
        return [step.target for step in self.alignment if step.target is not None]

    @property
    def missed(self) -> list[str]:
        return [step.target for step in self.alignment if step.target is not None and not step.fixations]

    @property
    def unpredicted(self) -> list[Fixation]:
        return [fixation for fixation in self.fixations if fixation.target is None]

    def __str__(self) -> str:
        """The looks in order, with a missed one in brackets and a `?` for each unpredicted fixation."""
        return " ".join(
            " ".join("?" * len(step.fixations))
            if step.target is None
            else (step.target if step.fixations else f"({step.target})")
            for step in self.alignment
        )
