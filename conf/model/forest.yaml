name: forest
description: a random forest, the mean of deep trees grown on resampled rows
regressor:
  _target_: sklearn.ensemble.RandomForestRegressor
  max_features: 0.33
classifier:
  _target_: sklearn.ensemble.RandomForestClassifier
  max_features: sqrt
encoding: unscaled
extrapolates: false
grid:
  n_estimators: auto
knobs:
  n_estimators: {label: trees, simpler: lower, low: 10, high: 100, points: 8, integer: true}
limits:
  - {columns: 30, set: {max_features: sqrt}, why: each split tries the square root of the number of columns}
  - {rows: 5000, set: {max_samples: 3000, min_samples_leaf: 2}, why: each tree draws only some of the rows}
  - {rows: 50000, set: {max_samples: 10000, min_samples_leaf: 3}, why: each tree draws only some of the rows}
  - {rows: 3000, columns: 100, set: {max_samples: 1000}, why: each tree draws only some of the rows}
  - {rows: 3000, classes: 25, set: {max_samples: 1500}, why: each tree draws only some of the rows}
  - {rows: 200000, sample: 200000, why: &cells every tree takes a pass over all the rows}
  - {rows: 30000, columns: 100, sample: 30000, why: *cells}
