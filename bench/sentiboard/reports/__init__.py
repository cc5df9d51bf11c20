"""Leaderboards, made from the store and nothing else."""
