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
from app.prepare.classification_sample import prepare_classification
from app.prepare.clustering_sample import prepare_clustering
from app.prepare.data_options import DataOptions
from app.prepare.ranking_sample import prepare_ranking
from app.prepare.regression_sample import prepare_regression
from app.prepare.sample import Sample
from app.prepare.unscored import prepare_unscored
from app.schemas import batches
from app.schemas.classification_request import (
    ClassificationComparison,
    ClassificationEvaluation,
    PredictionsData,
    ScoredData,
)
from app.schemas.clustering_request import ClusteringEvaluation, PartitionsData, PointsData
from app.schemas.data import Data
from app.schemas.drift_request import DriftEvaluateRequest
from app.schemas.monitor_queries import ComparedClassOptions, StoredClassOptions, StoredRowOptions
from app.schemas.ranking_request import RankingComparison, RankingData, RankingEvaluation
from app.schemas.regression_request import (
    QuantileData,
    RegressionComparison,
    RegressionData,
    RegressionEvaluation,
    ScaledData,
)
from app.schemas.segment_search import ClassificationSearch, RegressionSearch


@dataclass(frozen=True)
class Monitoring:
    """What a monitor of a family takes, and shows."""

    predictions: type[batches.LoggedPredictions]
    actuals: type[Data]
    options: type[StoredRowOptions]
    comparison_options: type[StoredRowOptions]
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
    drift: type[Data] | None = None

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
            Residuals: RegressionData,
            ScaledErrors: ScaledData,
            Quantiles: QuantileData,
        },
        has_intervals=True,
        evaluation=RegressionEvaluation,
        comparison=RegressionComparison,
        search=Search(RegressionSearch, "mean_absolute_error"),
        monitoring=Monitoring(
            batches.RegressionPredictions,
            batches.RegressionActuals,
            StoredRowOptions,
            StoredRowOptions,
            gauges=("r2_score", "root_mean_squared_error", "mean_absolute_error", "mean_error"),
        ),
    ),
    Family(
        "classification",
        prepare_classification,
        {Predictions: PredictionsData},
        has_intervals=True,
        evaluation=ClassificationEvaluation,
        comparison=ClassificationComparison,
        search=Search(ClassificationSearch, "accuracy_score"),
        companion="probability",
        monitoring=Monitoring(
            batches.ClassificationPredictions,
            batches.ClassificationActuals,
            StoredClassOptions,
            ComparedClassOptions,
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
        {Scored: ScoredData},
        has_intervals=True,
    ),
    Family(
        "clustering",
        prepare_clustering,
        {Points: PointsData, Partitions: PartitionsData},
        evaluation=ClusteringEvaluation,
    ),
    Family(
        "ranking",
        prepare_ranking,
        {Queries: RankingData},
        has_intervals=True,
        evaluation=RankingEvaluation,
        comparison=RankingComparison,
    ),
    Family("drift", prepare_unscored, {}, drift=DriftEvaluateRequest),
]

FAMILIES = {family.name: family for family in _FAMILIES}
MONITORING = {
    name: family.monitoring for name, family in sorted(FAMILIES.items()) if family.monitoring
}
