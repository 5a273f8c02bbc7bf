"""Metrics before the labels come: calibrated scores stand in for the truth."""
