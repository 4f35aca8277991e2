"""Running an exam: the window that shows it, and the engine that it tells."""
