"""Leaderboards, made from the store and nothing else."""

FORMATS = ("table", "markdown", "json", "csv")
