"""Pieces that several detectors are built from."""
