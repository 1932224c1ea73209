"""Paths of foldpath's own estimators."""
