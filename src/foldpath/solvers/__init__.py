"""Numerical routines from arrays to arrays."""
