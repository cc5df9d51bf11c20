"""Finds the examples whose label is probably wrong, from models that never saw them."""
