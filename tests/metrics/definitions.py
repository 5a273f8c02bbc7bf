"""Metrics that scikit-learn lacks, written from their definitions on top of what it has."""

from functools import partial

import numpy as np
from sklearn import metrics as sk


def mean_of(term):
    def metric(y_true, y_pred, sample_weight=None):
        return np.average(term(y_true, y_pred), axis=0, weights=sample_weight).mean()

    return metric


def weighted_absolute_percentage_error(y_true, y_pred, sample_weight=None):
    sizes = np.average(np.abs(y_true), axis=0, weights=sample_weight)
    return (np.average(np.abs(y_pred - y_true), axis=0, weights=sample_weight) / sizes).mean()


def adjusted_r2_score(y_true, y_pred, n_features, sample_weight=None):
    n, r2 = len(y_true), sk.r2_score(y_true, y_pred, sample_weight=sample_weight)
    return 1 - (1 - r2) * (n - 1) / (n - n_features - 1)


def mean_absolute_scaled_error(y_true, y_pred, scale, sample_weight=None):
    return sk.mean_absolute_error(y_true / scale, y_pred / scale, sample_weight=sample_weight)


def mean_quantile_loss(y_true, y_quantiles, quantiles, sample_weight=None):
    columns = zip(y_quantiles.T, quantiles, strict=True)
    loss = partial(sk.mean_pinball_loss, y_true, sample_weight=sample_weight)
    return np.mean([loss(column, alpha=level) for column, level in columns])


def weighted_quantile_loss(y_true, y_quantiles, quantiles, sample_weight=None):
    loss = mean_quantile_loss(y_true, y_quantiles, quantiles, sample_weight)
    return 2 * loss / np.average(np.abs(y_true), weights=sample_weight)


def of_interval(term):
    """The mean of a term of the truth, the outermost quantiles, and the levels of their tails."""

    def metric(y_true, y_quantiles, quantiles, sample_weight=None):
        tails = quantiles[0], 1 - quantiles[-1]
        terms = term(y_true, y_quantiles[:, 0], y_quantiles[:, -1], *tails)
        return np.average(terms, weights=sample_weight)

    return metric


def winkler_score(y_true, lower, upper, below, above):
    return upper - lower + (lower - y_true).clip(0) / below + (y_true - upper).clip(0) / above


def residual_sample(y_true, y_pred, sample_weight=None):  # noqa: ARG001
    error = y_pred - y_true
    rows = np.union1d(
        np.linspace(0, len(error) - 1, 500).astype(int), [error.argmin(), error.argmax()]
    )
    return {"points": records(y_true=y_true[rows], y_pred=y_pred[rows], error=error[rows])}


def rate(counted, rest):
    """A share of two of the cells tn, fp, fn and tp."""

    def metric(y_true, y_pred, average="binary", sample_weight=None):
        cells = sk.multilabel_confusion_matrix(y_true, y_pred, sample_weight=sample_weight)
        tn, fp, fn, tp = cells.reshape(-1, 4).T
        a, b = ({"tn": tn, "fp": fp, "fn": fn, "tp": tp}[name] for name in (counted, rest))
        if average == "micro":
            return a.sum() / (a.sum() + b.sum())
        with np.errstate(invalid="ignore"):
            shares = a / (a + b)
        defined = ~np.isnan(shares)
        weights = (tp + fn)[defined] if average == "weighted" else None
        return shares[1] if average == "binary" else np.average(shares[defined], weights=weights)

    return metric


def per_label(loss):
    """For a matrix of labels, the mean of each one's binary loss."""

    def metric(y_true, y_score, **options):
        if y_true.ndim == 1:
            return loss(y_true, y_score, **options)
        return np.mean([loss(*each, **options) for each in zip(y_true.T, y_score.T, strict=True)])

    return metric


def ks_statistic(y_true, y_score, sample_weight=None):
    fpr, tpr, _ = sk.roc_curve(y_true, y_score, sample_weight=sample_weight)
    return np.abs(tpr - fpr).max()


def expected_calibration_error(y_true, y_score, n_bins=10, sample_weight=None):
    weight = np.ones(len(y_true)) if sample_weight is None else sample_weight
    bins = np.searchsorted(np.linspace(0, 1, n_bins + 1)[1:-1], y_score)
    return np.abs(np.bincount(bins, weight * (y_score - y_true))).sum() / weight.sum()


def gain_curve(y_true, y_score, sample_weight=None):
    options = {"sample_weight": sample_weight, "drop_intermediate": False}
    fpr, tpr, threshold = sk.roc_curve(y_true, y_score, **options)
    share = np.average(y_true, weights=sample_weight)
    return curve(threshold, fraction=share * tpr + (1 - share) * fpr, gain=tpr)


def best_threshold(y_true, y_score, beta=1, sample_weight=None):
    p, r, threshold = sk.precision_recall_curve(y_true, y_score, sample_weight=sample_weight)
    f = ((1 + beta**2) * p * r / np.maximum(beta**2 * p + r, 1e-300))[:-1]
    best = np.flatnonzero(f >= f.max() * (1 - 1e-14))[-1]
    return {"threshold": threshold[best], "value": f[best], "precision": p[best], "recall": r[best]}


def silhouette_profile(X, labels):
    values = sk.silhouette_samples(X, labels)
    means = np.bincount(labels, values) / np.bincount(labels)
    return {"value": values.mean(), "per_label": records(label=np.unique(labels), value=means)}


def inertia(X, labels):
    clusters = (X[labels == label] for label in np.unique(labels))
    return sum(np.square(points - points.mean(axis=0)).sum() for points in clusters)


def at_ranks(measure):
    """A measure of each query's relevant items in order of score, for scores without ties."""

    def metric(y_true, y_score, k=None, sample_weight=None):
        ranked = np.take_along_axis(y_true > 0, np.argsort(-y_score, axis=1), axis=1)
        return np.average(measure(ranked, k), weights=sample_weight)

    return metric


def reciprocal_rank(ranked, k):
    return ranked[:, :k].any(axis=1) / (ranked.argmax(axis=1) + 1)


def average_precision(ranked, k):
    precisions = ranked.cumsum(axis=1) / np.arange(1, ranked.shape[1] + 1)
    return (precisions * ranked)[:, :k].sum(axis=1) / ranked.sum(axis=1)


def r_precision(ranked, _k):
    return np.array([row[: row.sum()].mean() for row in ranked])


def records(**columns):
    rows = zip(*(np.asarray(each).tolist() for each in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def curve(threshold, **columns):
    """At most 500 points, like the service's, though evenly spaced by count."""
    shown = np.unique(np.linspace(0, len(threshold) - 1, 500).astype(int))
    thresholds = np.where(np.isinf(threshold[shown]), None, threshold[shown])
    return {"points": records(**{k: v[shown] for k, v in columns.items()}, threshold=thresholds)}
