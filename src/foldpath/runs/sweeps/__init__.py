"""Sweeps: their grid, their jobs under any launcher, and their summary."""
