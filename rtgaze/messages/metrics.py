"""The rolling summary."""

from rtgaze.messages.base import EyeMessage


class Metrics(EyeMessage, frozen=True):
    """Measures over the `window` seconds that end at the last multiple of 0.25 s. NaN: nothing to measure."""

    topic = "metrics"
    window: float
    fixation_rate: float
    saccade_rate: float
    pursuit_rate: float
    blink_rate: float
    fixation_duration: float
    saccade_duration: float
    pursuit_duration: float
    blink_duration: float
    saccade_amplitude: float
    fixation_share: float
    saccade_share: float
    pursuit_share: float
    rate_hz: float
    loss: float
    precision: float
    dropped: int
