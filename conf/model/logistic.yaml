name: logistic
description: linear log odds, with a penalty on the squared coefficients
classifier:
  _target_: foldpath.Logistic
encoding: scaled
grid:
  penalty: auto
knobs:
  penalty: {label: penalty λ, simpler: higher, low: 1e-5, high: 10, points: 13, least: 1e-9, most: 1e5}
