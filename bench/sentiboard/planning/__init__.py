"""Turning a board into keyed runs, and carrying them out."""
