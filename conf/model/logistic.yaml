name: logistic
description: logistic regression, with a penalty on the squared coefficients
classifier:
  _target_: foldpath.Logistic
encoding: scaled
unskew: true
grid:
  penalty: auto
knobs:
  penalty: {label: penalty λ, simpler: higher, low: 1e-5, high: 10, points: 13, least: 1e-9, most: 1e5}
limits:
  - {rows: 50000, columns: 100, sample: 50000, why: &steps each of its steps costs rows × columns × classes}
  - {rows: 10000, columns: 400, sample: 10000, why: *steps}
  - {rows: 4000, columns: 1000, sample: 4000, why: *steps}
  - {rows: 1000, columns: 2000, sample: 1000, why: *steps}
  - {rows: 100000, classes: 4, sample: 100000, why: *steps}
  - {rows: 10000, classes: 15, sample: 10000, why: *steps}
  - {rows: 5000, classes: 40, sample: 5000, why: *steps}
  - {rows: 10000, columns: 100, classes: 2, sample: 10000, why: *steps}
  - {rows: 2000, columns: 400, classes: 5, sample: 2000, why: *steps}
  - {rows: 1000, columns: 400, classes: 40, leave_out: true, why: *steps}
  - columns: 5000
    knobs: {penalty: {low: 1e-3, high: 1e5}}
    why: its grid starts at the larger penalties that so many columns need
