"""A row whose truth is unknown stands for a row of each outcome, weighted by its chance."""

import numpy as np

from app.core.arrays import Floats, Ints
from app.core.budget import Holding
from app.core.codes import code_type
from app.core.dataset import Dataset, Datasets
from app.core.resources import EXPECTED_CELLS, SCRATCH
from app.core.rows import Rows
from app.core.summaries.predictions import Predictions
from app.core.summaries.scored import Scored


def expected(model: Datasets, source: Ints, bounds: Ints, weights: Floats) -> Datasets:
    """The datasets of the model's rows at `source`, in the groups of `bounds`.

    `weights` is those rows by outcomes. The model's own y_true is not read.
    """
    scored = scored_of(model)
    n_cells = int(np.count_nonzero(weights))
    scored.budget.check(EXPECTED_CELLS, n_cells * scored.width)
    holding = Holding(scored.budget)
    holding.add(n_cells * (8 * scored.width + 12))
    scored.budget.reserve(SCRATCH, 32 * n_cells + weights.nbytes + source.nbytes)
    cells = np.flatnonzero(weights)
    places, outcomes = np.divmod(cells, weights.shape[1])
    rows = holding.tied_to(Rows(places.searchsorted(bounds), weights.ravel()[cells]))
    index = source[places]
    classes = _classes(scored).astype(code_type(len(scored.classes)))
    datasets: dict[type[Dataset], Dataset] = {
        Scored: Scored(
            rows, scored.budget, classes[outcomes], scored.y_score[index], scored.classes
        )
    }
    if isinstance(predicted := model.get(Predictions), Predictions):
        if len(predicted.classes) < len(scored.classes):  # the positive class against the rest
            classes = (classes == scored.classes.positive).astype(np.int8)
        y_pred = predicted.y_pred[index]
        datasets[Predictions] = Predictions(
            rows, scored.budget, classes[outcomes], y_pred, predicted.classes
        )
    return datasets


def scored_of(model: Datasets) -> Scored:
    scored = model[Scored]
    assert isinstance(scored, Scored)
    return scored


def _classes(scored: Scored) -> Ints:
    """Each outcome's class. Beside one column of scores, any other class stands for the rest."""
    if not scored.is_column:
        return np.arange(scored.width)
    positive = scored.classes.require_positive("One column of scores")
    return np.array([int(positive == 0), positive])
