"""Where the block functions run: on threads, or on a Dask cluster."""
