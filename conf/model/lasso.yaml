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
