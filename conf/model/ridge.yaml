name: ridge
description: least squares with a penalty on the squared coefficients
regressor:
  _target_: foldpath.Ridge
encoding: scaled
grid:
  penalty: auto
knobs:
  penalty: {label: penalty λ, simpler: higher, low: 1e-5, high: 1e2, points: 29, least: 1e-10, most: 1e6}
