"""Metrics, intervals and verdicts, as pure functions of arrays."""
