"""The pure core: a log goes in, messages come out. It has no clock, thread, socket or file."""

from rtgaze.engine.engine import Engine

__all__ = ["Engine"]
