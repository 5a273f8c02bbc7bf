"""Fisher's exact test, on one side."""

import math

import numpy as np

_MOST_TERMS = 100_000


def upper_tail(hits: int, size: int, all_hits: int, total: int) -> float:
    """The chance of at least `hits` among `size` rows, drawn from `total` that have `all_hits`.

    At or below the expected number, where no test needs the figure, it is 1.
    """
    if hits * total <= size * all_hits:
        return 1.0
    others = total - all_hits
    log_first = _log_choose(all_hits, hits) + _log_choose(others, size - hits)
    k = np.arange(hits, min(size, all_hits, hits + _MOST_TERMS), dtype=np.float64)
    ratios = (all_hits - k) * (size - k) / ((k + 1) * (others - size + k + 1))
    with np.errstate(under="ignore"):
        terms = np.append(1, ratios.cumprod())
    # The ratios fall, so a geometric series bounds any terms that are left.
    left = terms[-1] * ratios[-1] / (1 - ratios[-1]) if len(k) == _MOST_TERMS else 0
    return min(math.exp(log_first - _log_choose(total, size)) * float(terms.sum() + left), 1.0)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
