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
grid:
  max_depth: auto
knobs:
  max_depth: {label: depth, simpler: lower, low: 1, high: 15, most: 30}
limits:
  - {rows: 500000, sample: 500000, why: a tree sorts every column and passes over it at each depth}
  - {rows: 100000, columns: 20, sample: 100000, why: a tree sorts every column and passes over it at each depth}
  - {rows: 20000, columns: 100, sample: 20000, why: a tree sorts every column and passes over it at each depth}
  - {rows: 4000, columns: 1000, sample: 4000, why: a tree sorts every column and passes over it at each depth}
