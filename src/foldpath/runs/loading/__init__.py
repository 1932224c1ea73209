"""Stored runs and sweeps, read back as results."""
