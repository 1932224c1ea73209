name: boosting
description: gradient boosting of small trees on binned columns
# Validation chooses the number of rounds. Early stopping would hold out rows of its own, at random,
# with no regard for groups or time.
regressor:
  _target_: sklearn.ensemble.HistGradientBoostingRegressor
  learning_rate: 0.2
  max_leaf_nodes: 8
  min_samples_leaf: 4
  l2_regularization: 5
  early_stopping: false
classifier:
  _target_: sklearn.ensemble.HistGradientBoostingClassifier
  learning_rate: 0.2
  max_leaf_nodes: 8
  min_samples_leaf: 4
  l2_regularization: 1
  early_stopping: false
encoding: unscaled
grid:
  max_iter: auto
knobs:
  max_iter: {label: rounds, simpler: lower, low: 1, high: 80, points: 22, integer: true, most: 240}
limits:
  - rows: 20000
    set: {max_leaf_nodes: 31, min_samples_leaf: 20}
    grid: {max_iter: [1..4, 6..20:2, 25..50:5, 60..150:10]}
    why: on this many rows it stops at 150 rounds, of larger trees
  - columns: 100
    set: {max_bins: 31}
    grid: {max_iter: [1..4, 6..20:2, 25..60:5]}
    why: with this many columns it stops at 60 rounds, on 31 bins a column
  - columns: 1000
    set: {max_bins: 15, max_leaf_nodes: 4}
    why: with over 1,000 columns its trees have 4 leaves, on 15 bins a column
  - {rows: 400000, sample: 400000, why: &passes every round passes over all the cells of its rows}
  - {rows: 100000, columns: 25, sample: 100000, why: *passes}
  - {rows: 30000, columns: 100, sample: 30000, why: *passes}
  - {rows: 5000, columns: 500, sample: 5000, why: *passes}
