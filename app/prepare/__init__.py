"""From columns to datasets: what values mean, which rows count, and which classes there are."""
