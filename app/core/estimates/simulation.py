"""How far a metric may turn out from its estimate, by simulating the labels.

Chance enters twice: in the labels that a window will get, and in those that the reference got.
One row stands for each cell of like rows, so the cost does not follow the size of a window.
"""

from collections.abc import Iterator

import numpy as np

from app.core.arrays import Floats, Ints, combine
from app.core.dataset import Datasets
from app.core.estimates.calibrator import Calibrator, effective_sizes
from app.core.estimates.expectation import expected, scored_of
from app.core.randomness import generator
from app.core.resources import SCRATCH
from app.core.rows import Rows
from app.core.scorer import Scorer
from app.core.summaries.predictions import Predictions

_REPLICAS = 100
_VALUES_AT_ONCE = 1 << 18
_MOST_TRIALS = 1e15


class Simulation:
    def __init__(self, calibrator: Calibrator, model: Datasets) -> None:
        scored = scored_of(model)
        rows = scored.rows
        scored.budget.reserve(SCRATCH, 56 * len(rows))
        bands = calibrator.bands(scored)
        predicted = model.get(Predictions)
        y_pred = [predicted.y_pred] if isinstance(predicted, Predictions) else []
        examples, cells = combine([rows.group, bands, *y_pred])

        whole = rows.regrouped(rows.bounds[[0, -1]])
        self._weights = whole.tally(cells, len(examples))[0]
        self._cells = Rows.of_sizes(np.bincount(rows.group[examples]))
        self._model = {kind: data.take(examples, self._cells) for kind, data in model.items()}

        # A band's reference rows are shared among its cells, and one more row is a typical one.
        in_band = rows.tally(bands, calibrator.n_bands)[rows.group[examples], bands[examples]]
        known = calibrator.band_sizes[bands[examples], None]
        chances = calibrator.chances(scored_of(self._model))
        self._chances = (chances * known + calibrator.base_rates) / (known + 1)
        n_known = (known[:, 0] + 1) * self._weights / in_band
        n_own = effective_sizes(whole, cells, len(examples))[0]
        self._trials = _as_counts(1 / (1 / n_own + 1 / n_known))

    def deviations(self, scorers: list[Scorer], seed: int) -> Floats:
        """Scorers by groups: the standard deviation over the replicas where a metric is defined."""
        parts = []
        for groups in scored_of(self._model).budget.paced(self._batches()):
            replicas = self._replicas(groups, seed)
            values = np.array([scorer.score(replicas).value for scorer in scorers])
            by_group = np.ma.masked_invalid(values.reshape(len(scorers), len(groups), _REPLICAS))
            parts.append(by_group.std(axis=2, ddof=1).filled(np.nan))
        return np.hstack(parts)

    def _batches(self) -> Iterator[list[slice]]:
        groups = self._cells.slices
        values = _REPLICAS * int(self._cells.sizes.max()) * self._chances.shape[1] ** 2
        size = max(_VALUES_AT_ONCE // values, 1)
        return (groups[start : start + size] for start in range(0, len(groups), size))

    def _replicas(self, groups: list[slice], seed: int) -> Datasets:
        sources = [np.tile(np.arange(cells.start, cells.stop), _REPLICAS) for cells in groups]
        weights = np.vstack([self._draw(source, seed) for source in sources])
        sizes = np.repeat([cells.stop - cells.start for cells in groups], _REPLICAS)
        return expected(self._model, np.concatenate(sources), Rows.of_sizes(sizes).bounds, weights)

    def _draw(self, cells: Ints, seed: int) -> Floats:
        """Each group starts from the seed, so its bounds do not depend on what else was asked."""
        trials = self._trials[cells]
        counts = generator(seed).multinomial(trials, self._chances[cells])
        weights: Floats = counts * (self._weights[cells] / trials)[:, None]
        return weights


def _as_counts(sizes: Floats) -> Ints:
    counts: Ints = np.rint(sizes.clip(1, _MOST_TRIALS)).astype(np.intp)
    return counts
