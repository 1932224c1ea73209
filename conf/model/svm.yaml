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
  - {rows: 200000, sample: 200000, why: &steps every step of its descent passes over all the rows}
  - {rows: 30000, columns: 25, sample: 30000, why: *steps}
  - {rows: 5000, columns: 100, sample: 5000, why: *steps}
  - {rows: 1000, columns: 250, sample: 1000, why: *steps}
  - {rows: 500, columns: 500, leave_out: true, why: its descent is too slow with over 500 rows and 500 columns}
