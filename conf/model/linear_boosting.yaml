name: linear_boosting
description: ridge regression, with gradient boosting of its residuals
regressor:
  _target_: foldpath.LinearBoostingRegressor
  learning_rate: 0.08
  max_depth: 5
  min_samples_leaf: 2
  penalty: 3
  max_bins: 255
  subsample: 0.8
  max_features: 0.8
  max_thresholds: 64
  split_noise: 0.3
  symmetric: true
  patience: 50
  random_state: null # the run's seed
encoding: native
grid:
  n_estimators: auto
knobs:
  n_estimators: {label: rounds, simpler: lower, low: 4, high: 1000, points: 20, integer: true}
limits:
  - {columns: 100, set: {max_features: 0.3}, why: each tree sees few of the columns}
  - {columns: 1000, leave_out: true, why: so many columns need a tuned penalty}
  - {rows: 20000, leave_out: true, why: with so many rows the trees can build a slope themselves}
