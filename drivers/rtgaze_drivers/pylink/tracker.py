"""Samples and events with pylink's accessors. They keep degrees, and make pixels only when asked."""

import math
from typing import ClassVar, NamedTuple

from rtgaze.geometry import Screen
from rtgaze_drivers.pylink import constants as c

Pair = tuple[float, float]
MISSING = float(c.MISSING_DATA), float(c.MISSING_DATA)


class Display(NamedTuple):
    """A screen, with the pixels that the script has declared for it."""

    screen: Screen
    left: float
    top: float
    width: float
    height: float

    def pixels(self, x: float, y: float) -> Pair:
        across, down = map(float, self.screen.from_degrees(x, y, "norm"))
        return (
            MISSING if math.isnan(across + down) else (self.left + across * self.width, self.top + down * self.height)
        )

    def per_degree(self, x: float, y: float) -> Pair:
        x, y = (0, 0) if math.isnan(x + y) else (x, y)
        across = self.pixels(x + 0.5, y)[0] - self.pixels(x - 0.5, y)[0]
        return across, self.pixels(x, y - 0.5)[1] - self.pixels(x, y + 0.5)[1]


class SampleData(NamedTuple):
    """One eye at one time, in milliseconds and degrees."""

    display: Display
    t: float
    x: float
    y: float
    pupil: float
    speed: float = 0.0

    def getGaze(self) -> Pair:
        return self.display.pixels(self.x, self.y)

    def getPupilSize(self) -> float:
        """Scripts take zero for a lost eye, so a tracked one from a tracker that gives no size has 1."""
        return 0.0 if math.isnan(self.x) else self.pupil if self.pupil > 0 else 1.0

    def getPPD(self) -> Pair:
        return self.display.per_degree(self.x, self.y)

    def getHREF(self) -> Pair:
        return MISSING

    def getRawPupil(self) -> Pair:
        return MISSING


class _Item:
    TYPE: ClassVar[int]

    def getType(self) -> int:
        return self.TYPE

    def getStatus(self) -> int:
        return 0


class Sample(_Item):
    TYPE = c.SAMPLE_TYPE

    def __init__(self, left: SampleData | None, right: SampleData | None) -> None:
        self._left, self._right = left, right
        self._either = next(eye for eye in (right, left) if eye)

    def getTime(self) -> float:
        return self._either.t

    def getLeftEye(self) -> SampleData | None:
        return self._left

    def getRightEye(self) -> SampleData | None:
        return self._right

    def isLeftSample(self) -> int:
        return int(self._left is not None)

    def isRightSample(self) -> int:
        return int(self._right is not None)

    def isBinocular(self) -> int:
        return self.isLeftSample() & self.isRightSample()

    def getEye(self) -> int:
        return self.isRightSample() + self.isBinocular()

    def getFlags(self) -> int:
        return c.SAMPLE_LEFT * self.isLeftSample() | c.SAMPLE_RIGHT * self.isRightSample()

    def getPPD(self) -> Pair:
        return self._either.getPPD()

    def getButtons(self) -> int:
        return 0

    getInput = getButtons


class EyeEvent(_Item):
    def __init__(self, eye: int, start: SampleData, end: SampleData, mean: SampleData, peak: float) -> None:
        self._eye, self._start, self._end, self._mean, self._peak = eye, start, end, mean, peak

    def getEye(self) -> int:
        return self._eye

    def getTime(self) -> float:
        return self._end.t

    getEndTime = getTime

    def getStartTime(self) -> float:
        return self._start.t

    def getStartGaze(self) -> Pair:
        return self._start.getGaze()

    def getEndGaze(self) -> Pair:
        return self._end.getGaze()

    def getAverageGaze(self) -> Pair:
        return self._mean.getGaze()

    def getStartPPD(self) -> Pair:
        return self._start.getPPD()

    def getEndPPD(self) -> Pair:
        return self._end.getPPD()

    def getStartVelocity(self) -> float:
        return self._start.speed

    def getEndVelocity(self) -> float:
        return self._end.speed

    def getAverageVelocity(self) -> float:
        return self._mean.speed

    def getPeakVelocity(self) -> float:
        return self._peak

    def getStartPupilSize(self) -> float:
        return self._start.getPupilSize()

    def getEndPupilSize(self) -> float:
        return self._end.getPupilSize()

    def getAveragePupilSize(self) -> float:
        return self._mean.getPupilSize()

    def getStartHREF(self) -> Pair:
        return MISSING

    getEndHREF = getAverageHREF = getStartHREF


class StartFixationEvent(EyeEvent):
    TYPE = c.STARTFIX


class EndFixationEvent(EyeEvent):
    TYPE = c.ENDFIX


class FixUpdateEvent(EyeEvent):
    TYPE = c.FIXUPDATE


class StartSaccadeEvent(EyeEvent):
    TYPE = c.STARTSACC


class EndSaccadeEvent(EyeEvent):
    TYPE = c.ENDSACC

    def getAmplitude(self) -> Pair:
        """Signed degrees, rightward and downward."""
        return self._end.x - self._start.x, self._start.y - self._end.y

    def getAngle(self) -> float:
        """Degrees, upward positive."""
        right, down = self.getAmplitude()
        return math.degrees(math.atan2(-down, right))


class StartBlinkEvent(EyeEvent):
    TYPE = c.STARTBLINK


class EndBlinkEvent(EyeEvent):
    TYPE = c.ENDBLINK


class LostDataEvent(_Item):
    TYPE = c.LOSTDATAEVENT
