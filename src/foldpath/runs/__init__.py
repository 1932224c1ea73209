"""Jobs and sweeps: their directories, launching, resuming and summaries."""
