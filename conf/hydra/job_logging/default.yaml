# No log file: a run directory holds the results, and the error if there is one.
version: 1
root: null
