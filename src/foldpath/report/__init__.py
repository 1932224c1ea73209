"""Results written as a run directory, an HTML page and a terminal summary."""
