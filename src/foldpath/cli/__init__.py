"""The command line: arguments, Hydra and sweeps."""
