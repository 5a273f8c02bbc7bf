"""Simulated predictions of every shape that a metric takes, with each class present."""

import numpy as np


def simulate(shape, n, random, *, classes=4, width=4, decimals=None):
    """The data fields of a request. Few `decimals` give heavy ties."""
    fields = _SHAPES[shape](n, random, classes, width)
    if decimals is not None and shape not in ("score_matrix", "points"):
        floats = {k: v for k, v in fields.items() if v.dtype.kind == "f"}
        fields |= {k: v.round(decimals) for k, v in floats.items()}
    return fields


def weights(n, random):
    return random.uniform(0.1, 3, n)


def _amounts(size, random):
    y_true = random.gamma(3, 2, size) + 1
    return {"y_true": y_true, "y_pred": np.abs(y_true + random.normal(0.2, 1.5, size)) + 1}


def _quantiles(n, random, *_):
    """At the levels 0.1, 0.5 and 0.8."""
    fields = _amounts(n, random)
    steps = np.array([-2, 0, 1.3]) * random.uniform(0.5, 1.5, (n, 1))
    return {"y_true": fields["y_true"], "y_quantiles": fields["y_pred"][:, None] + steps}


def _each_present(n, random, classes):
    codes = random.integers(classes, size=n)
    codes[random.choice(n, min(classes, n), replace=False)] = np.arange(min(classes, n))
    return codes


def _labels(n, random, classes):
    y_true = _each_present(n, random, classes)
    y_pred = np.where(random.random(n) < 0.6, y_true, random.integers(classes, size=n))
    firsts = np.unique(y_true, return_index=True)[1]
    y_pred[firsts] = np.roll(y_true[firsts], 1)  # so that each class has an error of each kind
    return {"y_true": y_true, "y_pred": y_pred}


def _text(n, random, classes, _width):
    names = np.array([f"{'species-' if i % 2 else 'é'}{i}" for i in range(classes)])
    return {field: names[codes] for field, codes in _labels(n, random, classes).items()}


def _marks(n, random, width):
    """Every row and every column has both a 0 and a 1."""
    marks, rows = random.integers(2, size=(n, width)), np.arange(n)
    marks[rows, rows % width], marks[rows, (rows + 1) % width] = 1, 0
    return marks


def _scores_for(marks, random):
    return {
        "y_true": marks,
        "y_score": 1 / (1 + np.exp(0.5 - marks - random.normal(size=marks.shape))),
    }


def _score_matrix(n, random, classes, _width):
    y_true = _each_present(n, random, classes)
    odds = np.exp(random.normal(size=(n, classes)) + (y_true[:, None] == np.arange(classes)))
    return {"y_true": y_true, "y_score": odds / odds.sum(axis=1, keepdims=True)}


def _points(n, random, classes, width):
    labels = _each_present(n, random, classes)
    centres = random.normal(0, 2, (classes, width))
    return {"X": centres[labels] + random.normal(size=(n, width)), "labels": labels}


def _partitions(n, random, classes, _width):
    labels = _labels(n, random, classes)
    return {"labels_true": labels["y_true"], "labels_pred": labels["y_pred"] % max(classes - 1, 2)}


def _grades(n, random, _classes, width):
    fields = _scores_for(_marks(n, random, width), random)
    return fields | {"y_true": fields["y_true"] * random.integers(1, 4, (n, width))}


_SHAPES = {
    "amounts": lambda n, r, *_: _amounts(n, r),
    "outputs": lambda n, r, _, w: _amounts((n, w), r),
    "scaled": lambda n, r, *_: _amounts(n, r) | {"scale": r.uniform(0.5, 3, n)},
    "quantiles": _quantiles,
    "binary": lambda n, r, *_: _labels(n, r, 2),
    "classes": lambda n, r, k, _: _labels(n, r, k),
    "text": _text,
    "multilabel": lambda n, r, _, w: {
        "y_true": _marks(n, r, w),
        "y_pred": r.permuted(_marks(n, r, w), axis=0),
    },
    "scores": lambda n, r, *_: _scores_for(_each_present(n, r, 2), r),
    "score_matrix": _score_matrix,
    "marked_scores": lambda n, r, _, w: _scores_for(_marks(n, r, w), r),
    "grades": _grades,
    "points": _points,
    "partitions": _partitions,
}
