"""How often 95% intervals hold the truth, and how often a verdict or a rule errs."""
