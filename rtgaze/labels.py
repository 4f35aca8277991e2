"""What a sample can be called. Plain integers, so that kernels and uint8 arrays share them."""

UNCLASSIFIED = 0
FIXATION = 1
SACCADE = 2
PURSUIT = 3
PSO = 4  # post-saccadic oscillation
LOST = 5  # blink, loss or noise

NAMES = ("unclassified", "fixation", "saccade", "pursuit", "pso", "lost")
