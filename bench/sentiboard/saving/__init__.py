"""Training a row for use, and keeping it in a folder that needs nothing else."""
