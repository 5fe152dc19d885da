"""Each script times one thing beside its baseline: `python -m benchmarks.NAME`."""
