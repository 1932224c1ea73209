"""Fitting curves to samples of a known function."""
