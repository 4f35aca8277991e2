"""Short waits on Windows, where each sleep and timeout otherwise lasts at least 15.6 ms: a whole frame."""

import ctypes
import sys

_POWER_THROTTLING, _VERSION, _SPEED, _TIMERS = 4, 1, 1, 4  # of SetProcessInformation


def sharpen() -> None:
    """For the rest of this process's life."""
    if sys.platform == "win32":
        ctypes.windll.winmm.timeBeginPeriod(1)
        # Windows 11 slows a process that nobody is looking at, and ignores that request, unless told not to.
        never = (ctypes.c_ulong * 3)(_VERSION, _SPEED | _TIMERS, 0)
        ctypes.windll.kernel32.SetProcessInformation(
            ctypes.c_void_p(-1), _POWER_THROTTLING, never, ctypes.sizeof(never)
        )
