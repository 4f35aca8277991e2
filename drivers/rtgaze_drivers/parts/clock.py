"""A device's time on the host's clock.

Steps between samples come from the device, whose clock is steady. The offset comes from probes (round trips that read
the device's clock), or failing those from the samples that arrived soonest. It is corrected gradually, since a jump in
time would be a jump in speed.
"""

import math

JUMP = 0.25  # seconds; a stamp this far from where it belongs means that the device's clock was set
BELIEF = 30.0  # seconds by which probes may disagree with arrivals before the stamps are taken to be on another clock
REVIEW = 1.0  # seconds between corrections, and the time constant of each
STEEPEST = 0.01  # the most that a correction stretches time


class DeviceClock:
    def __init__(self, leeway: float = JUMP, belief: float = BELIEF) -> None:
        """`leeway` is how far ahead of its arrival a sample may be stamped, and `belief` how far behind."""
        self.resets = 0
        self._leeway, self._belief = leeway, belief
        self._last = self._arrived = -math.inf
        self._step = 0.0
        self.forget()

    def forget(self) -> None:
        """The device may have restarted."""
        self.offset = self._target = self._probed = math.nan  # host time less device time
        self._soonest, self._due = math.inf, -math.inf
        self._since = self._first = math.nan

    def probed(self, device_t: float, sent: float, received: float) -> None:
        """The device's clock read `device_t` between these two host times. A slow round trip so changes nothing."""
        low, high = sent - device_t, received - device_t
        if low - JUMP < self._probed < high + JUMP:
            self._probed = min(max(self._probed, low), high)
        else:
            self._probed = (low + high) / 2

    def to_host(self, device_t: float, arrival: float) -> float:
        step = device_t + self.offset - self._last
        if not step > -JUMP or (step > JUMP and device_t + self.offset > arrival + self._leeway):
            self._anchor(device_t, arrival)
        elif step > 0:
            self._step = step = min(step, JUMP)
            self.offset += step * min(max((self._target - self.offset) / REVIEW, -STEEPEST), STEEPEST)
        self._soonest = min(self._soonest, arrival - device_t)
        if arrival > self._due:
            self._review(arrival)
        t, self._arrived = device_t + self.offset, arrival
        if not -JUMP < t - self._last < 0:  # after a reset, time goes on from the newest stamp and not from a late one
            self._last = t
        return t

    @property
    def drift_ppm(self) -> float:
        """How much faster the device's clock runs than the host's; NaN until there is enough to tell."""
        elapsed = self._arrived - self._since
        return 1e6 * (self._first - self._target) / elapsed if elapsed > 5 * REVIEW else math.nan

    def _anchor(self, device_t: float, arrival: float) -> None:
        if math.isnan(self.offset):
            self.offset = self._estimate(arrival - device_t)
        elif self._last + JUMP < device_t + self._probed < arrival + JUMP:  # the samples before it were a backlog
            self.resets += 1
            self.offset = self._probed
        else:
            self.resets += 1
            flowing = arrival - self._arrived < JUMP
            self.offset = (min(self._last + self._step, arrival) if flowing else arrival) - device_t
            self._probed = math.nan
        self._target, self._soonest, self._due, self._since = self.offset, math.inf, arrival + REVIEW, math.nan

    def _review(self, now: float) -> None:
        self._target = self._estimate(self._soonest)
        self._soonest, self._due = math.inf, now + REVIEW
        if abs(self._target - self.offset) > self._leeway:
            self.resets += 1
            self.offset, self._since = self._target, math.nan
        if math.isnan(self._since):
            self._since, self._first = now, self._target

    def _estimate(self, soonest: float) -> float:
        return self._probed if -self._belief < self._probed - soonest < self._leeway else soonest
