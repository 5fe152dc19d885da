"""One module a format: `RECORDS` as they come (`TABLE` for CSV), and the `EVENTS` that they hold."""
