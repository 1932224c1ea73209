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
  - rows: 20000
    set: {max_depth: 6, min_samples_leaf: 20, max_bins: 255}
    knobs: {n_estimators: {high: 400, most: 400}}
    why: &sized the size of the table sets its trees and caps its rounds
  - {rows: 3000, columns: 30, set: {max_bins: 64}, knobs: {n_estimators: {high: 400, most: 400}}, why: *sized}
  - {rows: 3000, classes: 5, set: {learning_rate: 0.25}, knobs: {n_estimators: {high: 250, most: 250}}, why: *sized}
  - columns: 100
    set: {max_depth: 4, max_bins: 32, learning_rate: 0.2}
    knobs: {n_estimators: {high: 150, most: 150}}
    why: &coarse with so many columns or classes, its trees are fewer and coarser
  - {rows: 1500, classes: 25, set: {learning_rate: 0.3}, knobs: {n_estimators: {high: 100, most: 100}}, why: *coarse}
  - {columns: 1000, set: {max_depth: 3, max_bins: 16}, why: *coarse}
  - {rows: 250000, columns: 30, sample: 250000, why: &cells each round passes over every cell}
  - {rows: 60000, columns: 100, sample: 60000, why: *cells}
  - {rows: 5000, columns: 500, sample: 5000, why: *cells}
  - {rows: 100000, classes: 5, sample: 100000, why: &scores each round updates every row's score for every class}
  - {rows: 20000, classes: 25, sample: 20000, why: *scores}
