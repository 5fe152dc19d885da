"""Batch work on whole archives: communities, weak labels, training, export and evaluation."""
