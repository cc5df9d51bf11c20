"""Leaderboards, made from the store and nothing else."""

FORMATS = ("table", "markdown", "json", "csv", "latex", "html", "svg")
COMPARISON_FORMATS = ("table", "markdown", "json")
METRIC_NAMES = {"macro_f1": "macro-F1", "accuracy": "accuracy"}
