"""Measures of prediction error, each for all the candidates of a path as one array."""
