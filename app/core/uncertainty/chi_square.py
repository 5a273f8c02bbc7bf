"""The chi-square distribution, for whole degrees of freedom."""

import math


def tail(statistic: float, freedom: int) -> float:
    """The chance of a statistic this large. Each two degrees of freedom add a Poisson term."""
    if statistic <= 0 or freedom < 1:
        return 1.0
    half = statistic / 2
    is_odd = freedom % 2
    powers = (step + is_odd / 2 for step in range(freedom // 2))
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(is_odd * math.erfc(math.sqrt(half)) + sum(terms), 1.0)
