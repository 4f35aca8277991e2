"""Disordered eye movements, which a detector must not take for noise."""

from rtgaze.simulate.movements import Movement, fixation, pursuit, saccade

PEAK_OVER_MEAN = 1.875  # of a minimum-jerk movement


def slow_saccade(step: complex, peak_velocity: float) -> Movement:
    """A saccade far below the main sequence, as in spinocerebellar ataxia or supranuclear palsy."""
    return saccade(step, PEAK_OVER_MEAN * abs(step) / peak_velocity)


def jerk_nystagmus(beats: int, quick_phase: complex = 3, frequency: float = 3.0) -> list[Movement]:
    """The eye slides away and a saccade brings it back, `frequency` times a second. Slow phases count as pursuit."""
    quick = saccade(quick_phase)
    slow = 1 / frequency - quick.duration
    return [pursuit(slow, -quick_phase / slow), quick] * beats


def square_wave_jerk(step: complex = 1, pause: float = 0.2) -> list[Movement]:
    """A small saccade away from the target and, after `pause`, another back."""
    return [saccade(step), fixation(pause), saccade(-step)]
