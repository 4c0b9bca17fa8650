"""Where the block functions run: on local workers, or on a Dask cluster."""
