"""The window on a stream or a file. A feed fills a history, a playhead picks a stretch, and panels draw it."""
