"""One module for each kind of path. Each registers itself when imported."""
