"""Regression and subset selection on a table, by default Boston's."""
