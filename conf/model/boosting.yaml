name: boosting
description: gradient boosting of small trees on binned columns
regressor: &trees
  _target_: foldpath.BoostingRegressor
  learning_rate: 0.15
  max_depth: 5
  min_samples_leaf: 8
  penalty: 2
  max_bins: 128
classifier:
  <<: *trees
  _target_: foldpath.BoostingClassifier
encoding: unscaled
extrapolates: false
grid:
  n_estimators: auto
knobs:
  n_estimators: {label: rounds, simpler: lower, low: 1, high: 200, points: 25, integer: true, most: 1000}
# Each limit that a table exceeds overrides the ones above it.
limits:
  - &large
    rows: 20000
    set: {max_depth: 6, min_samples_leaf: 20, max_bins: 255}
    grid: {n_estimators: [1..4, 6..20:2, 25..50:5, 60..100:10, 125..400:25]}
    why: a table this large gets trees sized for it, and at most 400 rounds
  - {<<: *large, rows: 3000, columns: 30, set: {max_bins: 64}}
  - {<<: *large, rows: 3000, classes: 5, set: {}}
  - &wide
    columns: 100
    set: {max_depth: 4, max_bins: 32, learning_rate: 0.2}
    grid: {n_estimators: [1..4, 6..20:2, 25..50:5, 60..150:10]}
    why: with so many columns or classes it stops at 150 rounds, of coarser trees
  - {<<: *wide, rows: 1500, columns: 0, classes: 25, set: {max_bins: 32, learning_rate: 0.3}}
  - {<<: *wide, columns: 1000, set: {max_depth: 3, max_bins: 16}}
  - {rows: 250000, columns: 30, sample: 250000, why: &cells each round passes over every cell}
  - {rows: 60000, columns: 100, sample: 60000, why: *cells}
  - {rows: 5000, columns: 500, sample: 5000, why: *cells}
  - {rows: 100000, classes: 5, sample: 100000, why: &scores each round updates every row's score for every class}
  - {rows: 20000, classes: 25, sample: 20000, why: *scores}
