name: extra_trees
description: extremely randomised trees, the mean of deep trees with random thresholds
regressor: &trees
  _target_: foldpath.RandomisedTreesRegressor
  n_estimators: 40
  max_features: 1.0
  random_state: null # the run's seed
classifier:
  <<: *trees
  _target_: foldpath.RandomisedTreesClassifier
encoding: native
extrapolates: false
grid:
  min_samples_split: auto
knobs:
  min_samples_split: {label: fewest rows to split, simpler: higher, low: 3, high: 192, points: 7, integer: true}
limits:
  - {columns: 100, set: {max_features: 0.2}, why: &columns each split tries few of the columns}
  - {columns: 1000, set: {max_features: 0.03}, why: *columns}
  - {rows: 20000, sample: 20000, knobs: {min_samples_split: {low: 6}}, why: &size the trees grow with the rows and classes}
  - {rows: 1500, classes: 25, sample: 5000, why: *size}
