"""Naming files, code and derived values by their content."""
