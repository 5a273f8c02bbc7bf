"""Features and their groups as a sample. There is no model, so its one dataset has only rows."""

from app.core.budget import Budget
from app.core.columns import Columns
from app.core.dataset import Dataset
from app.prepare.cleaning import clean
from app.prepare.data_options import DataOptions
from app.prepare.sample import Sample


def prepare_unscored(columns: Columns, options: DataOptions, budget: Budget) -> Sample:
    frame, rows, _ = clean(columns, options, budget)
    return Sample.of(frame, budget, {Dataset: Dataset(rows, budget)})
