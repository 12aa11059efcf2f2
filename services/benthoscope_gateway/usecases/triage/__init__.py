"""Several agents answer one question on many items, and end in one result for each."""
