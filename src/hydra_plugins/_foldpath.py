"""foldpath's sweepers, under the only package from which Hydra 1.3 accepts a plugin.

The underscore keeps other Hydra applications from importing them. foldpath registers them itself.
"""

from foldpath.runs.sweeps import adaptive, sweeper


class GridSweeper(sweeper.GridSweeper):
    """`hydra/sweeper=basic`."""


class OptunaSweeper(adaptive.OptunaSweeper):
    """`hydra/sweeper=optuna`."""
