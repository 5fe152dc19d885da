"""Settings, one module an area."""
