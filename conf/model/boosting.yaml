name: boosting
description: gradient boosting, many small trees that each correct the ones before
regressor: &trees
  _target_: foldpath.BoostingRegressor
  learning_rate: 0.08
  max_depth: 6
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
classifier:
  <<: *trees
  _target_: foldpath.BoostingClassifier
encoding: native
extrapolates: false
grid:
  n_estimators: auto
  max_depth: auto
knobs:
  n_estimators: {label: rounds, simpler: lower, low: 4, high: 1000, points: 20, integer: true}
  max_depth: {label: depth, simpler: lower, low: 3, high: 6, points: 2, integer: true}
# Each limit that a table exceeds overrides the ones above it.
limits:
  - rows: 20000
    set: {learning_rate: 0.06, symmetric: false, min_samples_leaf: 10}
    grid: {max_depth: [8]}
    knobs: {n_estimators: {high: 600}}
    why: it grows fewer and deeper trees, of one shape
  - {columns: 100, set: {max_features: 0.3}, why: &columns each tree sees only some of the columns}
  - rows: 200000
    # So many rows seldom stop early, so a pilot run would only add time.
    set:
      learning_rate: 0.08
      min_samples_leaf: 30
      batch_size: 131072
      subsample: 1.0
      max_features: 0.8
      max_thresholds: 128
      split_noise: 0
      patience: null
    knobs: {n_estimators: {high: 300}}
    why: a random batch of the rows chooses each tree's splits
  - rows: 60000
    columns: 300
    sample: 60000
    set: {max_features: 0.3}
    why: each round passes over every cell
  - {columns: 1000, set: {max_features: 0.05}, why: *columns}
  - columns: 5000
    grid: {max_depth: [3]}
    knobs: {n_estimators: {high: 250}}
    why: it grows fewer and shallower trees
  - {rows: 20000, classes: 25, sample: 20000, why: each round updates every row's score for every class}
