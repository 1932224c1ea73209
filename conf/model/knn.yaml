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
  - {rows: 200000, sample: 200000, why: &pairs each prediction searches all the rows that it learned from}
  - {rows: 20000, columns: 3, sample: 20000, why: *pairs}
  - {rows: 10000, columns: 50, sample: 10000, why: *pairs}
  - {rows: 4000, columns: 200, sample: 4000, why: *pairs}
  - {rows: 2000, columns: 1000, sample: 2000, why: *pairs}
