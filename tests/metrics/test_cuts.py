"""Counting the cuts below each of many values."""

import numpy as np
import pytest

from app.core.cuts import count_below


@pytest.mark.parametrize("scale", [1e-310, 1e-200, 1, 1.7e308])
@pytest.mark.parametrize("n_cuts", [0, 1, 2, 300])
def test_cuts_are_counted_as_a_search_counts_them(scale, n_cuts):
    values = np.random.default_rng(n_cuts).uniform(-1, 1, 20_000).round(4) * scale
    cuts = np.union1d(values[:n_cuts], np.nextafter(values[:n_cuts], -np.inf))
    assert (count_below(cuts, values) == cuts.searchsorted(values)).all()
