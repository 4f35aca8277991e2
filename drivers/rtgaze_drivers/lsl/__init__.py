"""Any tracker that has a Lab Streaming Layer relay."""

from rtgaze_drivers.lsl.source import Lsl

__all__ = ["Lsl"]
