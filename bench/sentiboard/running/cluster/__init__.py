"""Training on an existing Dask cluster, with no shared file system."""
