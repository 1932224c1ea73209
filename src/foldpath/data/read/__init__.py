"""From a file to a table of raw cells."""
