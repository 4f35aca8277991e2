"""What compiled code is built from: kernels, their state, the recent samples and the outbox."""

from rtgaze.compiled.kernels import Struct, array, inlined, kernel

__all__ = ["Struct", "array", "inlined", "kernel"]
