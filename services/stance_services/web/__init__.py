"""The pages, the JSON API and the report. Only `server` and what it imports need FastAPI."""
