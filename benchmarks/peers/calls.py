"""The scikit-learn calls behind both wrappers, and rapidstats' where it has the metric."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from tests.metrics.oracles import ORACLES

Fields = dict[str, Any]

warnings.simplefilter("ignore")


def with_scikit_learn(name: str, fields: Fields) -> Fields:
    arrays = {k: np.asarray(v) if isinstance(v, list) else v for k, v in fields.items()}
    if name == "evaluate":
        return _evaluate(arrays)
    return _compare(arrays) if name == "compare" else ORACLES[name].expected(arrays)


def _evaluate(fields: Fields) -> Fields:
    """The named metrics on one upload, then on the rows of each group."""
    names, groups = fields.pop("metrics").tolist(), fields.pop("group_by", None)

    def figures(rows: slice | np.ndarray) -> Fields:
        part = {k: v[rows] if isinstance(v, np.ndarray) else v for k, v in fields.items()}
        return {name: ORACLES[name].expected(_inputs(name, part)) for name in names}

    answer: Fields = {"metrics": figures(slice(None))}
    if "y_pred" in fields and fields["y_pred"].dtype.kind != "f":
        for table in ("classification_report", "confusion_matrix"):
            answer[table] = ORACLES[table].expected(_inputs(table, fields))
    if groups:
        (keys,) = map(np.asarray, groups.values())
        order = np.argsort(keys, kind="stable")
        parts = np.split(order, np.unique(keys[order], return_index=True)[1][1:])
        answer["groups"] = [{"metrics": figures(rows)} for rows in parts]
    return answer


def _compare(fields: Fields) -> Fields:
    """Both models' figures, and a paired bootstrap if asked. scikit-learn has no DeLong test."""
    (name,), n_resamples = fields.pop("metrics").tolist(), fields.pop("n_resamples", 0)
    y_true, ours, theirs = fields.values()
    metric, random = ORACLES[name].function, np.random.default_rng(0)
    draws = (random.integers(len(y_true), size=len(y_true)) for _ in range(n_resamples))
    gaps = [metric(y_true[at], ours[at]) - metric(y_true[at], theirs[at]) for at in draws]
    if gaps:
        np.percentile(gaps, [2.5, 97.5])  # of other draws than the service's, so not compared
    return {"metrics": {name: {"value": metric(y_true, ours), "baseline": metric(y_true, theirs)}}}


def _inputs(name: str, fields: Fields) -> Fields:
    shape, options = ORACLES[name].cases[0]
    if shape == "points":
        return {"X": fields["X"], "labels": fields["labels_pred"]}
    unwanted = {"y_pred" if shape in ("scores", "grades") else "y_score", "X"}
    if not any("average" in each for _, each in ORACLES[name].cases):
        unwanted.add("average")
    return options | {k: v for k, v in fields.items() if k not in unwanted}


def with_rapidstats(name: str, fields: Fields) -> Fields:
    from rapidstats import metrics

    first, second, *_ = fields.values()
    weight = {k: v for k, v in fields.items() if k == "sample_weight"}
    if name in RAPIDSTATS_FUNCTIONS:
        return {"value": getattr(metrics, RAPIDSTATS_FUNCTIONS[name])(first, second, **weight)}
    counts = metrics.confusion_matrix(first, second, fields.get("beta", 1.0), **weight)
    found = RAPIDSTATS_COUNTS[name](counts)
    return found if isinstance(found, dict) else {"value": found}


def rapidstats_has(name: str, shape: str, *, weighted: bool) -> bool:
    if name in RAPIDSTATS_COUNTS:
        return shape == "binary"
    takes_weights = name in ("roc_auc_score", "average_precision_score")
    allowed = takes_weights or not weighted
    return name in RAPIDSTATS_FUNCTIONS and shape in ("amounts", "scores") and allowed


def _report(c: Any) -> Fields:
    def line(precision: float, recall: float, support: float) -> Fields:
        f1 = 2 * precision * recall / (precision + recall)
        return {"precision": precision, "recall": recall, "f1_score": f1, "support": support}

    return {"per_label": [line(c.npv, c.tnr, c.tn + c.fp), line(c.precision, c.tpr, c.tp + c.fn)]}


RAPIDSTATS_FUNCTIONS = {
    "mean_squared_error": "mean_squared_error",
    "root_mean_squared_error": "root_mean_squared_error",
    "r2_score": "r2",
    "brier_score_loss": "brier_loss",
    "roc_auc_score": "roc_auc",
    "average_precision_score": "average_precision",
    "ks_statistic": "max_ks",
}
RAPIDSTATS_COUNTS: dict[str, Callable[[Any], Any]] = {
    "accuracy_score": lambda c: c.acc,
    "zero_one_loss": lambda c: 1 - c.acc,
    "hamming_loss": lambda c: 1 - c.acc,
    "balanced_accuracy_score": lambda c: c.balanced_accuracy,
    "precision_score": lambda c: c.precision,
    "recall_score": lambda c: c.tpr,
    "f1_score": lambda c: c.fbeta,
    "fbeta_score": lambda c: c.fbeta,
    "jaccard_score": lambda c: c.threat_score,
    "specificity_score": lambda c: c.tnr,
    "negative_predictive_value": lambda c: c.npv,
    "false_positive_rate": lambda c: c.fpr,
    "false_negative_rate": lambda c: c.fnr,
    "positive_likelihood_ratio": lambda c: c.plr,
    "negative_likelihood_ratio": lambda c: c.nlr,
    "matthews_corrcoef": lambda c: c.mcc,
    "class_likelihood_ratios": lambda c: {"positive": c.plr, "negative": c.nlr},
    "confusion_matrix": lambda c: {"matrix": [[c.tn, c.fp], [c.fn, c.tp]]},
    "classification_report": _report,
}
