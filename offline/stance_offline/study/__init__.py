"""The whole paper on one archive: its steps, their results, and the report."""
