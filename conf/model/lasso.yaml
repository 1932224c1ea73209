name: lasso
description: least squares with a penalty on the absolute coefficients, which drops columns
regressor:
  _target_: foldpath.Lasso
encoding: scaled
grid:
  penalty: auto
knobs:
  # On scaled columns, twice the target's standard deviation empties any model.
  penalty: {label: penalty λ, simpler: higher, low: 2e-4, high: 2, points: 33, unit: target_sd, least: 0}
limits:
  - {rows: 250000, columns: 100, sample: 250000, why: &squared a fit costs rows × columns²}
  - {rows: 50000, columns: 400, sample: 50000, why: *squared}
  - {rows: 10000, columns: 1000, sample: 10000, why: *squared}
  - {rows: 2000, columns: 2000, sample: 2000, why: *squared}
  - rows: 300
    columns: 1000
    knobs: {penalty: {low: 0.02, points: 17}}
    why: its grid starts without the smallest penalties, which are slow on so many columns
