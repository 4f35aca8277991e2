"""Drivers that turn each tracker's data into rtgaze samples."""
