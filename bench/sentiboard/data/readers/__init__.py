"""Labelled texts from the files that people have."""
