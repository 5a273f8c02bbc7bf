"""A prediction's address is its hour and its position there, as one number.

It never changes while the prediction stays in that hour. Its record, id and features all have it.
"""

PER_HOUR = 1 << 36
