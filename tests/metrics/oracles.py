"""The one table of metrics: what each must agree with, on which data and with which options.

Every suite in this folder runs over it, and the benchmarks' peers serve it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from tests.metrics import definitions as own
from tests.metrics.definitions import at_ranks, curve, mean_of, of_interval, rate, records


@dataclass(frozen=True)
class Oracle:
    function: Callable  # two data columns and options, to a value or to fields of the result
    cases: list[tuple[str, dict]]  # a shape of data, and options; the first is the typical one
    weighted: bool = True  # whether the function takes sample_weight
    ties: bool = True  # whether it treats tied scores as the service does

    def expected(self, fields):
        options = dict(fields)
        data = [options.pop(name) for name in _COLUMNS if name in fields][:2]
        found = self.function(*data, **options)
        if isinstance(found, dict):
            return found
        return {"values": found.tolist()} if np.ndim(found) else {"value": float(found)}


_COLUMNS = (
    "y_true",
    "y_pred",
    "y_score",
    "y_quantiles",
    "X",
    "labels",
    "labels_true",
    "labels_pred",
)


def on(shape, *options):
    return [(shape, each) for each in options or ({},)]


def each(name, *values, **fixed):
    return [{name: value, **fixed} for value in values]


def _report(y_true, y_pred, sample_weight=None):
    found = sk.classification_report(y_true, y_pred, sample_weight=sample_weight, output_dict=True)
    lines = {
        name: {key.replace("-", "_"): value for key, value in line.items()}
        for name, line in found.items()
        if name != "accuracy"
    }
    averages = {name.replace(" ", "_"): lines.pop(name) for name in list(lines) if " avg" in name}
    return {"per_label": list(lines.values()), **averages}


def _label_counts(y_true, y_pred, **options):
    tn, fp, fn, tp = sk.multilabel_confusion_matrix(y_true, y_pred, **options).reshape(-1, 4).T
    return {"per_label": records(tn=tn, fp=fp, fn=fn, tp=tp)}


def _matrix(function):
    return lambda *data, **options: {"matrix": function(*data, **options).tolist()}


def _ratios(*data, **options):
    return dict(
        zip(("positive", "negative"), sk.class_likelihood_ratios(*data, **options), strict=True)
    )


def _curve(function, x, y):
    def points(*data, **options):
        xs, ys, threshold = function(*data, **options)
        return curve(np.append(threshold, np.inf)[: len(xs)], **{x: xs, y: ys})

    return points


def _calibration(y_true, y_score, n_bins=5, strategy="uniform"):
    prob_true, prob_pred = calibration_curve(y_true, y_score, n_bins=n_bins, strategy=strategy)
    return {"points": records(prob_pred=prob_pred, prob_true=prob_true)}


AMOUNTS = on("amounts")
OUTPUTS = AMOUNTS + on("outputs", {}, *each("multioutput", "raw_values", [1, 0, 2, 0.5]))
SCORE_OUTPUTS = OUTPUTS + on("outputs", {"multioutput": "variance_weighted"})
QUANTILES = OUTPUTS + on("amounts", *each("alpha", 0.1, 0.75))
LEVELS = on("quantiles", {"quantiles": [0.1, 0.5, 0.8]})
POWERS = on("amounts", *each("power", 1.5, -1, 0, 1, 1.2, 1.9, 2, 3))
SINGLE = on("binary") + on("classes") + on("text")
ANY_LABELS = SINGLE + on("multilabel")
AVERAGES = each("average", "macro", "micro", "weighted")
RATES = on("binary") + on("classes", *AVERAGES) + on("text", {"average": "macro"})
PRECISION_KIN = [
    *RATES,
    *on("classes", {"average": None}),
    *on("multilabel", *each("average", "macro", "micro", "weighted", "samples", zero_division=1)),
]
SUMS = on("classes", {"normalize": False})
SCORES = on("scores")
PROBABILITIES = SCORES + on("score_matrix")
MARKED = on("marked_scores", *AVERAGES, {"average": "samples"}, {"average": None})
CURVES = on("scores", {}, *each("drop_intermediate", True, False))
DISTANCES = on("points", *each("metric", "euclidean", "manhattan", "cosine", "chebyshev"))
PARTITIONS = on("partitions")
MEANS = on("partitions", *each("average_method", "arithmetic", "min", "geometric", "max"))
CUTOFFS = on("grades", *each("k", 3, 1))

ORACLES = {
    "mean_squared_error": Oracle(sk.mean_squared_error, OUTPUTS),
    "root_mean_squared_error": Oracle(sk.root_mean_squared_error, OUTPUTS),
    "mean_absolute_error": Oracle(sk.mean_absolute_error, OUTPUTS),
    "median_absolute_error": Oracle(sk.median_absolute_error, OUTPUTS),
    "max_error": Oracle(sk.max_error, AMOUNTS, weighted=False),
    "mean_error": Oracle(mean_of(lambda t, p: p - t), AMOUNTS + on("outputs")),
    "mean_absolute_percentage_error": Oracle(sk.mean_absolute_percentage_error, OUTPUTS),
    "symmetric_mean_absolute_percentage_error": Oracle(
        mean_of(lambda t, p: 2 * abs(p - t) / (abs(p) + abs(t))), AMOUNTS
    ),
    "weighted_absolute_percentage_error": Oracle(own.weighted_absolute_percentage_error, AMOUNTS),
    "mean_squared_log_error": Oracle(sk.mean_squared_log_error, OUTPUTS),
    "root_mean_squared_log_error": Oracle(sk.root_mean_squared_log_error, OUTPUTS),
    "mean_pinball_loss": Oracle(sk.mean_pinball_loss, QUANTILES),
    "mean_tweedie_deviance": Oracle(sk.mean_tweedie_deviance, POWERS),
    "mean_poisson_deviance": Oracle(sk.mean_poisson_deviance, AMOUNTS),
    "mean_gamma_deviance": Oracle(sk.mean_gamma_deviance, AMOUNTS),
    "r2_score": Oracle(sk.r2_score, SCORE_OUTPUTS),
    "adjusted_r2_score": Oracle(own.adjusted_r2_score, on("amounts", {"n_features": 3})),
    "explained_variance_score": Oracle(sk.explained_variance_score, SCORE_OUTPUTS),
    "d2_absolute_error_score": Oracle(sk.d2_absolute_error_score, OUTPUTS),
    "d2_pinball_score": Oracle(sk.d2_pinball_score, QUANTILES),
    "d2_tweedie_score": Oracle(sk.d2_tweedie_score, POWERS),
    "mean_absolute_scaled_error": Oracle(own.mean_absolute_scaled_error, on("scaled")),
    "mean_quantile_loss": Oracle(own.mean_quantile_loss, LEVELS),
    "weighted_quantile_loss": Oracle(own.weighted_quantile_loss, LEVELS),
    "interval_coverage": Oracle(of_interval(lambda t, lo, hi, *_: (lo <= t) & (t <= hi)), LEVELS),
    "interval_width": Oracle(of_interval(lambda _, lo, hi, *__: hi - lo), LEVELS),
    "interval_score": Oracle(of_interval(own.winkler_score), LEVELS),
    "residual_sample": Oracle(own.residual_sample, AMOUNTS),
    "accuracy_score": Oracle(sk.accuracy_score, ANY_LABELS + SUMS),
    "zero_one_loss": Oracle(sk.zero_one_loss, ANY_LABELS + SUMS),
    "hamming_loss": Oracle(sk.hamming_loss, ANY_LABELS),
    "balanced_accuracy_score": Oracle(
        sk.balanced_accuracy_score, SINGLE + on("classes", {"adjusted": True})
    ),
    "precision_score": Oracle(sk.precision_score, PRECISION_KIN),
    "recall_score": Oracle(sk.recall_score, PRECISION_KIN),
    "f1_score": Oracle(sk.f1_score, PRECISION_KIN),
    "fbeta_score": Oracle(
        sk.fbeta_score, [(s, o | {"beta": b}) for s, o in PRECISION_KIN for b in (2, 0.5)]
    ),
    "jaccard_score": Oracle(sk.jaccard_score, PRECISION_KIN),
    "specificity_score": Oracle(rate("tn", "fp"), RATES),
    "negative_predictive_value": Oracle(rate("tn", "fn"), RATES),
    "false_positive_rate": Oracle(rate("fp", "tn"), RATES),
    "false_negative_rate": Oracle(rate("fn", "tp"), RATES),
    "selection_rate": Oracle(mean_of(lambda _, predicted: predicted == 1), on("binary")),
    "positive_likelihood_ratio": Oracle(lambda *d, **o: _ratios(*d, **o)["positive"], on("binary")),
    "negative_likelihood_ratio": Oracle(lambda *d, **o: _ratios(*d, **o)["negative"], on("binary")),
    "matthews_corrcoef": Oracle(sk.matthews_corrcoef, SINGLE),
    "cohen_kappa_score": Oracle(
        sk.cohen_kappa_score, SINGLE + on("classes", *each("weights", "linear", "quadratic"))
    ),
    "classification_report": Oracle(_report, on("classes") + on("binary") + on("text")),
    "confusion_matrix": Oracle(
        _matrix(sk.confusion_matrix),
        SINGLE + on("classes", *each("normalize", "true", "pred", "all")),
    ),
    "multilabel_confusion_matrix": Oracle(
        _label_counts, ANY_LABELS + on("multilabel", {"samplewise": True})
    ),
    "class_likelihood_ratios": Oracle(_ratios, on("binary")),
    "log_loss": Oracle(
        own.per_label(sk.log_loss),
        PROBABILITIES + on("scores", {"normalize": False}) + on("marked_scores"),
    ),
    "brier_score_loss": Oracle(
        own.per_label(sk.brier_score_loss),
        [
            *PROBABILITIES,
            ("marked_scores", {}),
            ("scores", {"scale_by_half": False}),
            ("score_matrix", {"scale_by_half": True}),
        ],
    ),
    "d2_log_loss_score": Oracle(sk.d2_log_loss_score, PROBABILITIES),
    "d2_brier_score": Oracle(sk.d2_brier_score, PROBABILITIES),
    "roc_auc_score": Oracle(
        sk.roc_auc_score,
        on("scores", {}, *each("max_fpr", 0.1, 0.5, 1))
        + MARKED
        + on(
            "score_matrix", *each("average", "macro", "weighted", "micro", None, multi_class="ovr")
        ),
    ),
    "average_precision_score": Oracle(
        sk.average_precision_score, SCORES + MARKED + on("score_matrix", *AVERAGES)
    ),
    "ks_statistic": Oracle(own.ks_statistic, SCORES),
    "top_k_accuracy_score": Oracle(
        sk.top_k_accuracy_score,
        on("score_matrix", {}, {"k": 1}, {"k": 3, "normalize": False}) + on("scores", {"k": 1}),
        ties=False,
    ),
    "hinge_loss": Oracle(sk.hinge_loss, PROBABILITIES),
    "expected_calibration_error": Oracle(
        own.expected_calibration_error, on("scores", {}, {"n_bins": 3})
    ),
    "calibration_curve": Oracle(
        _calibration,
        on("scores", {}, {"n_bins": 10}, *each("n_bins", 4, 7, strategy="quantile")),
        weighted=False,
    ),
    "roc_curve": Oracle(_curve(sk.roc_curve, "fpr", "tpr"), CURVES),
    "precision_recall_curve": Oracle(
        _curve(sk.precision_recall_curve, "precision", "recall"), CURVES
    ),
    "det_curve": Oracle(_curve(sk.det_curve, "fpr", "fnr"), CURVES),
    "gain_curve": Oracle(own.gain_curve, SCORES),
    "best_threshold": Oracle(own.best_threshold, on("scores", {}, {"beta": 2})),
    "silhouette_score": Oracle(
        sk.silhouette_score,
        DISTANCES + on("points", {"sample_size": 25, "random_state": 3}),
        weighted=False,
    ),
    "silhouette_samples": Oracle(sk.silhouette_samples, DISTANCES, weighted=False),
    "silhouette_profile": Oracle(own.silhouette_profile, on("points"), weighted=False),
    "calinski_harabasz_score": Oracle(sk.calinski_harabasz_score, on("points"), weighted=False),
    "davies_bouldin_score": Oracle(sk.davies_bouldin_score, on("points"), weighted=False),
    "within_cluster_sum_of_squares": Oracle(own.inertia, on("points"), weighted=False),
    "adjusted_rand_score": Oracle(sk.adjusted_rand_score, PARTITIONS, weighted=False),
    "rand_score": Oracle(sk.rand_score, PARTITIONS, weighted=False),
    "fowlkes_mallows_score": Oracle(sk.fowlkes_mallows_score, PARTITIONS, weighted=False),
    "mutual_info_score": Oracle(sk.mutual_info_score, PARTITIONS, weighted=False),
    "normalized_mutual_info_score": Oracle(sk.normalized_mutual_info_score, MEANS, weighted=False),
    "adjusted_mutual_info_score": Oracle(sk.adjusted_mutual_info_score, MEANS, weighted=False),
    "homogeneity_score": Oracle(sk.homogeneity_score, PARTITIONS, weighted=False),
    "completeness_score": Oracle(sk.completeness_score, PARTITIONS, weighted=False),
    "v_measure_score": Oracle(
        sk.v_measure_score, on("partitions", {}, {"beta": 2}), weighted=False
    ),
    "contingency_matrix": Oracle(
        _matrix(sk.cluster.contingency_matrix), PARTITIONS, weighted=False
    ),
    "pair_confusion_matrix": Oracle(_matrix(sk.pair_confusion_matrix), PARTITIONS, weighted=False),
    "dcg_score": Oracle(sk.dcg_score, on("grades", {}, {"k": 2, "log_base": 10})),
    "ndcg_score": Oracle(sk.ndcg_score, on("grades") + CUTOFFS),
    "mean_reciprocal_rank": Oracle(
        at_ranks(own.reciprocal_rank), on("grades") + CUTOFFS, ties=False
    ),
    "precision_at_k": Oracle(at_ranks(lambda r, k: r[:, :k].sum(axis=1) / k), CUTOFFS, ties=False),
    "recall_at_k": Oracle(
        at_ranks(lambda r, k: r[:, :k].sum(axis=1) / r.sum(axis=1)), CUTOFFS, ties=False
    ),
    "mean_average_precision": Oracle(
        at_ranks(own.average_precision), on("grades") + CUTOFFS, ties=False
    ),
    "hit_rate_at_k": Oracle(at_ranks(lambda r, k: r[:, :k].any(axis=1)), CUTOFFS, ties=False),
    "r_precision": Oracle(at_ranks(own.r_precision), on("grades"), ties=False),
    "coverage_error": Oracle(sk.coverage_error, on("marked_scores")),
    "label_ranking_loss": Oracle(sk.label_ranking_loss, on("marked_scores")),
    "label_ranking_average_precision_score": Oracle(
        sk.label_ranking_average_precision_score, on("marked_scores")
    ),
}
