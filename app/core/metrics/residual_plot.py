"""Points for plots of predictions against the truth, few enough to draw."""

import numpy as np
from typing_extensions import TypedDict

from app.core import results
from app.core.arrays import sorted_set
from app.core.catalog import Section
from app.core.options import MaxPoints, RandomState
from app.core.randomness import generator
from app.core.resources import PLOT_POINTS, RECORDS
from app.core.results import Noted, note
from app.core.summaries.residuals import Residuals

section = Section("regression")


class ResidualPoint(TypedDict):
    """`row` and `output` count from 0. `error` is prediction minus truth."""

    row: int
    output: int
    y_true: float
    y_pred: float
    error: float | None


class ResidualSample(Noted):
    points: list[ResidualPoint]


@section.metric()
def residual_sample(
    data: Residuals, *, max_points: MaxPoints = 500, random_state: RandomState = 0
) -> ResidualSample:
    """A random sample of the predictions, with the worst error on each side, for plotting."""
    error = (data.y_pred - data.y_true).ravel()
    notes = []
    cells = np.arange(min(len(error), max_points))
    data.budget.check(PLOT_POINTS, 20 * len(cells))
    data.budget.spend(RECORDS, 2 * len(cells))
    if len(error) > max_points:
        drawn = generator(random_state).choice(len(error), max_points - 2, replace=False)
        cells = sorted_set(np.append(drawn, [error.argmin(), error.argmax()]))
        notes.append(note("sampled", "The points are a sample, in which every row is as likely."))
    row, output = np.divmod(cells, data.width)
    errors = results.numbers(error[cells])
    points = results.records(
        row=(row if data.rows.origin is None else data.rows.origin[row]).tolist(),
        output=output.tolist(),
        y_true=results.numbers(data.y_true[row, output]),
        y_pred=results.numbers(data.y_pred[row, output]),
        error=errors,
    )
    notes += results.overflow_notes(errors)
    return {"points": points, "notes": notes}
