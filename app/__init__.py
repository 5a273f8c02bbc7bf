"""Scoreline: an HTTP service that scores machine-learning predictions."""

__version__ = "2.0.0"
