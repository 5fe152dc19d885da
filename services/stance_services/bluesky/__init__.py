"""Bluesky as a live source: Jetstream for what happens, the public API for what it leaves out."""
