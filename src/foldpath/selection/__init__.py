"""Model families, their grids and splits, and choosing among them by nested validation."""
