"""Cross-validation, metrics with intervals, and comparisons with the baselines."""
