"""The engine: events in, weights, communities and signals out. It knows no transport."""
