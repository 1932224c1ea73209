name: knn
description: the vote, or the mean, of the k nearest rows
regressor:
  _target_: foldpath.NeighborsRegressor
classifier:
  _target_: foldpath.NeighborsClassifier
  ties: lowest
encoding: scaled
grid:
  n_neighbors: auto
knobs:
  n_neighbors: {label: neighbours k, simpler: higher, low: 1, high: 64, points: 25, integer: true, least: 1, most: rows}
limits:
  - {rows: 30000, sample: 30000, why: every row is compared with every other}
  - {rows: 10000, columns: 100, sample: 10000, why: every row is compared with every other}
  - {rows: 4000, columns: 1000, sample: 4000, why: every row is compared with every other}
