"""Measures of eye movement: of one saccade in the engine, and of a window, a trial or a recording beside it."""
