name: svm
description: a linear support vector machine for two classes
classifier:
  _target_: foldpath.LinearSVM
encoding: scaled
grid:
  C: auto
knobs:
  C: {label: cost C, simpler: lower, low: 1e-3, high: 10, points: 5, least: 1e-5, most: 1e3}
limits:
  - {rows: 50000, sample: 50000, why: &steps every step of its descent passes over all the rows}
  - {rows: 5000, columns: 25, sample: 5000, why: *steps}
  - {rows: 1000, columns: 100, sample: 1000, why: *steps}
  - {rows: 200, columns: 200, leave_out: true, why: its descent is too slow with over 200 rows and 200 columns}
