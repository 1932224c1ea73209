"""Fitting all of an estimator's candidates on each fold, on a path where there is one."""
