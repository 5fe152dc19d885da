"""Polarization measures and the three detectors. Nothing here touches Redis or reads a clock."""
