name: subset
description: least squares on the best few columns
regressor:
  _target_: foldpath.SubsetRegressor
  search: exhaustive # or forward, or backward
encoding: unscaled
grid:
  size: auto
knobs:
  size: {label: columns used, simpler: lower, low: 0, high: 40, least: 0, most: columns}
limits:
  - columns: 20
    set: {search: forward}
    why: each further column can double the time of an exhaustive search
  - {rows: 250000, columns: 100, sample: 250000, why: a fit costs rows × columns²}
  - {rows: 50000, columns: 400, sample: 50000, why: a fit costs rows × columns²}
  - {rows: 5000, columns: 1000, sample: 5000, why: each step reads the whole table}
