"""Ways of sorting, summing and sparing work that only many rows take."""

import numpy as np
import pytest
from sklearn.metrics import silhouette_samples

from app.core.budget import Budget
from app.core.metrics import silhouette
from app.core.rows import BLOCK, Rows
from app.core.sorting import sort_with_order
from app.core.spans import Spans
from app.core.summaries.points import Points
from app.core.summaries.rivals import find_rivals

N = 6000
VALUES = {
    "distinct": lambda random: random.normal(size=N),
    "tied": lambda random: random.integers(-3, 3, N).astype(float),
    "a few bits apart": lambda random: 1 - random.integers(50, size=N) * 2.0**-53,
    "a few of them close": lambda random: np.minimum(
        1.1 * random.random(N), 1 - random.integers(50, size=N) * 2.0**-53
    ),
    "rounded differences": lambda random: random.random(N).round(2) - random.random(N).round(2),
    "around zero": lambda random: random.choice([0.0, -0.0, 5e-324, -5e-324, 1e-320], N),
    "extreme": lambda random: random.choice([-1, 1 - 2.0**-53, 1], N) * np.finfo(float).max,
}
PARTS = {
    "one group": Rows(np.array([0, N])),
    "unequal groups": Rows(np.array([0, 1, 700, 1400, N])),
    "short lists": Spans.regular(N // 10, 10),
    "some empty lists": Spans(np.array([0, 0, 5, 5, 3000, N, N])),
}


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("parts", PARTS)
@pytest.mark.parametrize("kind", VALUES)
def test_each_part_is_sorted_to_the_last_bit(kind, parts, descending):
    values = VALUES[kind](np.random.default_rng(0))
    order, ordered, is_new = sort_with_order(PARTS[parts], values, descending=descending)
    part = Spans(PARTS[parts].bounds).owners()
    expected = np.lexsort((-values if descending else values, part))
    assert ordered.tolist() == values[expected].tolist() == values[order].tolist()
    assert sorted(order) == list(range(N))
    assert (part[order] == part).all()
    assert is_new.tolist() == [True, *((ordered[1:] != ordered[:-1]) | (part[1:] != part[:-1]))]


@pytest.mark.parametrize("shape", [(), (1,), (3,)])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("cuts", [[], [1, BLOCK + 7]])
def test_a_mean_by_blocks_is_that_of_all_the_rows(cuts, is_weighted, shape):
    random = np.random.default_rng(0)
    n = 2 * BLOCK + 3
    rows = Rows(np.array([0, *cuts, n]), random.random(n) if is_weighted else None)
    values = random.random((n, *shape))
    factor = rows.spread(random.random((rows.n_groups, *shape)))
    found = rows.mean_of(np.multiply, values, factor)
    weight = rows.weight if is_weighted else np.ones(n)
    expected = [np.average((values * factor)[at], 0, weight[at]) for at in rows.slices]
    np.testing.assert_allclose(found, np.array(expected), rtol=1e-12, strict=True)


@pytest.mark.parametrize("offset", [0, 2.0**40])
def test_silhouettes_need_no_distances_to_far_clusters(offset):
    random = np.random.default_rng(0)
    # The last cluster's centroid is nearest to the first's points, though its own points are far.
    centres = np.array([[0, 0], [6, 0], [30, 0], [33, 2], [90, 90], [0, 1]])
    spreads = np.array([1, 1, 0.1, 2, 1, 15])
    labels = random.choice(6, 2400, p=[0.3, 0.2, 0.2, 0.2, 0, 0.1])
    labels[0] = 4  # alone, and too far to be any point's nearest
    points = centres[labels] + spreads[labels, None] * random.normal(size=(2400, 2)) + offset
    data = Points(Rows(np.array([0, 2400])), Budget(), points, labels, list(range(6)))
    assert find_rivals(data.geometries[0], Budget()) is not None
    found = silhouette.silhouette_samples(data)["values"]
    assert found == pytest.approx(silhouette_samples(points - offset, labels), abs=1e-9)
