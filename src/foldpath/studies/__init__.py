"""Trial functions: typed settings and a seed in, a `Result` out."""
