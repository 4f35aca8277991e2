"""Trials in which the target steps: saccades towards it, and antisaccades away."""

import math

import msgspec

from rtgaze.clinic.movements import profile
from rtgaze.measures.span import Span
from rtgaze.measures.steps import LATEST, WIDEST_ERROR, Response, responses
from rtgaze.measures.stimulus import Step, stimulus_of
from rtgaze.messages.events import Loss, Saccade
from rtgaze.messages.exams import Outcome

ANSWER_SHARE, ANSWER_SIZE = 0.3, 2.0  # a saccade under both that share of the step and those degrees is an intrusion
PREMATURE = 0.3  # seconds before the step within which a saccade away from the target anticipates it
SMALLEST_CORRECTION = 0.4  # degrees


def score_step(span: Span, anti: bool) -> tuple[Outcome, dict[str, float]]:
    """For the span's last step. The outcome is `withheld` if a loss may hide the answer."""
    steps = [step for step in span.shared(stimulus_of).steps if step.t >= span.start]
    if not steps:
        return "withheld", {}
    shown = steps[-1]
    step = shown._replace(end=2 * shown.start - shown.end) if anti else shown
    size = abs(step.end - step.start)
    values = {"step": size}
    smallest = min(ANSWER_SHARE * size, ANSWER_SIZE)
    events = [e for e in span.events if not isinstance(e, Saccade) or e.amplitude >= smallest]
    if any(isinstance(event, Saccade) and _is_premature(event, step) for event in events):
        return "anticipated", values | {"anticipations": 1}
    found = responses([step], events)
    if not found:
        hidden = any(loss.offset > step.t and loss.onset < step.t + LATEST for loss in span.of(Loss))
        return "withheld" if hidden else "no response", values

    onset, peak = profile(span.signal, found[0].saccade)
    answer = Response(step, msgspec.structs.replace(found[0].saccade, movement_onset=onset))
    values["anticipations"] = answer.anticipated
    if answer.anticipated:
        return "anticipated", values
    if WIDEST_ERROR < abs(answer.direction_error) < 180 - WIDEST_ERROR:
        return "stray", values

    later = [s for s in span.of(Saccade) if answer.saccade.onset < s.onset < step.until]
    values["direction_errors"] = wrong = abs(answer.direction_error) > 90
    if wrong:
        # It is put right once the eye is on the proper side.
        mended = [s for s in later if ((complex(s.x, s.y) - _start(answer.saccade)) / (step.end - step.start)).real > 0]
        values |= {"error_latency": answer.latency, "errors_corrected": bool(mended)}
        if mended:
            values["correction_time"] = profile(span.signal, mended[0])[0] - answer.saccade.offset
        return "error", values

    goal = _start(answer.saccade) + step.end - step.start  # not `step.end`, so that a tracker's offset cancels
    nearer = [s for s in later if abs(_start(s) - goal) - abs(complex(s.x, s.y) - goal) >= SMALLEST_CORRECTION]
    amplitude = answer.saccade.amplitude
    return "correct", values | {
        "latency": answer.latency,
        "gain": answer.gain,
        "amplitude": amplitude,
        "peak_velocity": peak,
        "main_sequence": peak / math.sqrt(amplitude),
        "corrections": len(nearer),
    }


def _start(saccade: Saccade) -> complex:
    return complex(saccade.start_x, saccade.start_y)


def _is_premature(saccade: Saccade, step: Step) -> bool:
    leaves = abs(complex(saccade.x, saccade.y) - step.start) > abs(_start(saccade) - step.start)
    return leaves and step.t - PREMATURE <= saccade.offset <= step.t
