"""The rows of the table. Each module marks its functions with `benchmarks.race.row`."""
