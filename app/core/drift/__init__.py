"""Whether a column has changed: a profile of the reference, and a window held against it."""
