"""Paths of scikit-learn's estimators."""
