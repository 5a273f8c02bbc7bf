"""Scoreline: an HTTP service that scores machine-learning predictions."""

__version__ = "1.0.0"
