"""scikit-learn estimators, where scikit-learn's own is missing or wrong."""
