"""All that knows about files: bytes to records, records to cells, cells to typed columns."""
