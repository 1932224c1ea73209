name: forest
description: a random forest, the mean of deep trees grown on resampled rows
regressor:
  _target_: sklearn.ensemble.RandomForestRegressor
  max_features: 0.5
classifier:
  _target_: sklearn.ensemble.RandomForestClassifier
  max_features: sqrt
encoding: unscaled
grid:
  n_estimators: auto
knobs:
  n_estimators: {label: trees, simpler: lower, low: 10, high: 100, points: 8, integer: true}
limits:
  - {rows: 10000, set: {max_samples: 10000, min_samples_leaf: 3}, why: "each tree draws 10,000 rows, and keeps 3 in a leaf"}
  - {columns: 30, rows: 2000, set: {max_features: sqrt}, why: each split tries the square root of the number of columns}
  - {columns: 200, set: {max_features: sqrt}, why: each split tries the square root of the number of columns}
  - {rows: 200000, sample: 200000, why: &cells the time of a tree grows with the rows that it draws from}
  - {rows: 4000, columns: 200, sample: 4000, why: *cells}
