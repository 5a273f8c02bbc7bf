"""A metric together with the options that a request gave it."""

from dataclasses import dataclass

from app.core.catalog import Metric, Options
from app.core.dataset import Datasets
from app.core.results import Noted
from app.core.scores import Scores


@dataclass(frozen=True)
class Scorer:
    metric: Metric
    options: Options
    alias: str | None = None  # a name that gives an option too, such as ndcg_score@10

    @property
    def name(self) -> str:
        return self.alias or self.metric.name

    def score(self, datasets: Datasets) -> Scores:
        return self.metric.score(datasets[self.metric.data], self.options)

    def table(self, datasets: Datasets, group: int = 0) -> Noted:
        """For a metric that is not one number: its table or curve in one group."""
        data = datasets[self.metric.data].group(group)
        table: Noted = self.metric.compute(data, self.options)
        return table
