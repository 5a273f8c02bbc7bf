"""A prediction's address is its hour and its position there, as one number.

It never changes while the prediction stays in that hour, and all that is stored about it has it.
"""

from app.core.arrays import Ints

PER_HOUR = 1 << 36


def hours_of(addresses: Ints) -> Ints:
    return addresses // PER_HOUR
