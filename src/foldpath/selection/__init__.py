"""The path seam, and the searches and comparisons built on it."""
