"""The families of metrics. Each is one record, from which its routes and monitors follow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from app.core.budget import Budget
from app.core.caching import cached
from app.core.catalog import Metric
from app.core.columns import Columns
from app.core.dataset import Dataset
from app.core.metrics import CATALOG
from app.core.summaries.contingency import Partitions
from app.core.summaries.points import Points
from app.core.summaries.predictions import Predictions
from app.core.summaries.quantiles import Quantiles, ScaledErrors
from app.core.summaries.queries import Queries
from app.core.summaries.residuals import Residuals
from app.core.summaries.scored import Scored
from app.prepare.classification import prepare_classification
from app.prepare.clustering import prepare_clustering
from app.prepare.data_options import DataOptions
from app.prepare.ranking import prepare_ranking
from app.prepare.regression import prepare_regression
from app.prepare.sample import Sample
from app.schemas import batches, classification, clustering, ranking, regression
from app.schemas.data import Data
from app.schemas.monitor_queries import StoredClassOptions, StoredRowOptions
from app.schemas.segment_search import ClassificationSearch, RegressionSearch


@dataclass(frozen=True)
class Monitoring:
    """What a monitor of a family takes, and shows."""

    predictions: type[batches.LoggedPredictions]
    actuals: type[Data]
    options: type[StoredRowOptions]
    gauges: tuple[str, ...]  # the metrics that Prometheus gets, and that menus list first


@dataclass(frozen=True)
class Search:
    """What a family's search for weak segments takes."""

    data: type[Data]
    metric: str  # unless the request names another


@dataclass(frozen=True)
class Family:
    name: str  # as its metrics' section of the catalogue has it
    prepare: Callable[[Columns, DataOptions, Budget], Sample]
    data: Mapping[type[Dataset], type[Data]]  # the fields of a metric's route, by what it reads
    has_intervals: bool = False
    evaluation: type[Data] | None = None
    comparison: type[Data] | None = None
    search: Search | None = None
    companion: str | None = None  # another family, whose metrics those routes offer too
    monitoring: Monitoring | None = None

    @cached
    def metrics(self) -> list[Metric]:
        return [metric for metric in CATALOG.values() if metric.family == self.name]

    @cached
    def offered(self) -> list[Metric]:
        """The metrics that a request for several may name."""
        names = self.name, self.companion
        return [metric for metric in CATALOG.values() if metric.family in names]

    @cached
    def searchable(self) -> list[Metric]:
        """The metrics that say of each row how well it is predicted."""
        unsent = Quantiles, ScaledErrors  # a search takes no forecast's columns
        means = (metric for metric in self.offered if metric.is_mean and metric.data not in unsent)
        return [metric for metric in means if metric.scale.direction in ("higher", "lower")]


_FAMILIES = [
    Family(
        "regression",
        prepare_regression,
        {
            Residuals: regression.RegressionData,
            ScaledErrors: regression.ScaledData,
            Quantiles: regression.QuantileData,
        },
        has_intervals=True,
        evaluation=regression.RegressionEvaluation,
        comparison=regression.RegressionComparison,
        search=Search(RegressionSearch, "mean_absolute_error"),
        monitoring=Monitoring(
            batches.RegressionPredictions,
            batches.RegressionActuals,
            StoredRowOptions,
            gauges=("r2_score", "root_mean_squared_error", "mean_absolute_error", "mean_error"),
        ),
    ),
    Family(
        "classification",
        prepare_classification,
        {Predictions: classification.PredictionsData},
        has_intervals=True,
        evaluation=classification.ClassificationEvaluation,
        comparison=classification.ClassificationComparison,
        search=Search(ClassificationSearch, "accuracy_score"),
        companion="probability",
        monitoring=Monitoring(
            batches.ClassificationPredictions,
            batches.ClassificationActuals,
            StoredClassOptions,
            gauges=(
                "accuracy_score",
                "precision_score",
                "recall_score",
                "f1_score",
                "roc_auc_score",
                "log_loss",
            ),
        ),
    ),
    Family(
        "probability",
        prepare_classification,
        {Scored: classification.ScoredData},
        has_intervals=True,
    ),
    Family(
        "clustering",
        prepare_clustering,
        {Points: clustering.PointsData, Partitions: clustering.PartitionsData},
        evaluation=clustering.ClusteringEvaluation,
    ),
    Family(
        "ranking",
        prepare_ranking,
        {Queries: ranking.RankingData},
        has_intervals=True,
        evaluation=ranking.RankingEvaluation,
        comparison=ranking.RankingComparison,
    ),
]

FAMILIES = {family.name: family for family in _FAMILIES}
MONITORING = {
    name: family.monitoring for name, family in sorted(FAMILIES.items()) if family.monitoring
}
