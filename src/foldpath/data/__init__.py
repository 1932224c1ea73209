"""Bundled data sets, synthetic truths and users' tables."""
