name: tree
description: a decision tree, cut at the best depth
regressor:
  _target_: foldpath.CutTreeRegressor
  min_samples_leaf: 1
classifier:
  _target_: foldpath.CutTreeClassifier
  criterion: gini
  min_samples_leaf: 1
encoding: unscaled
extrapolates: false
grid:
  max_depth: auto
knobs:
  max_depth: {label: depth, simpler: lower, low: 1, high: 15, most: 30}
limits:
  - {rows: 1000000, sample: 1000000, why: &cells a tree sorts every column and passes over it at each depth}
  - {rows: 250000, columns: 10, sample: 250000, why: *cells}
  - {rows: 60000, columns: 30, sample: 60000, why: *cells}
  - {rows: 15000, columns: 100, sample: 15000, why: *cells}
  - {rows: 4000, columns: 250, sample: 4000, why: *cells}
  - {rows: 1500, columns: 1000, sample: 1500, why: *cells}
  - {rows: 100000, classes: 25, sample: 100000, why: every node holds a share for every class}
