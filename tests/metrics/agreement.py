"""Whether an answer holds what was expected, to the service's stated tolerance."""

import math


def mismatch(found, expected, tolerance=1e-9, path=""):
    """Where `found` first departs from `expected`, or None. It may have further keys."""
    if isinstance(expected, dict) and isinstance(found, dict):
        pairs = [(key, found.get(key, "absent"), value) for key, value in expected.items()]
    elif isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        pairs = zip(range(len(found)), found, expected, strict=True)
    else:
        return None if _same(found, expected, tolerance) else f"{path}: {found} != {expected}"[:400]
    each = (mismatch(a, b, tolerance, f"{path}/{key}") for key, a, b in pairs)
    return next(filter(None, each), None)


def difference(one, other):
    """Where two answers first differ, or None. Neither may have a key that the other lacks."""
    return mismatch(one, other) or mismatch(other, one)


def _same(found, expected, tolerance):
    if isinstance(expected, float) and not math.isfinite(expected):
        return found is None
    if isinstance(expected, float) and isinstance(found, int | float):
        return math.isclose(found, expected, rel_tol=tolerance, abs_tol=1e-12)
    return found == expected
