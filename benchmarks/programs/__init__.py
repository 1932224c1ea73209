"""Programs that the rows run as whole processes."""
