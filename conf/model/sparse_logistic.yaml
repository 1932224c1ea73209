name: sparse_logistic
description: logistic regression, with a penalty on the absolute coefficients, which drops columns
classifier:
  _target_: foldpath.SparseLogistic
  relative: true
encoding: scaled
grid:
  penalty: auto
knobs:
  # 1 empties the model. One step beyond it shows that the curve has levelled out.
  penalty: {label: relative penalty, simpler: higher, low: 0.01, high: 1.3335, points: 18, least: 0}
limits:
  - {rows: 50000, sample: 50000, why: &squared each of its steps costs rows × nonzero coefficients²}
  - {rows: 10000, columns: 50, sample: 10000, why: *squared}
  - {rows: 2000, columns: 200, sample: 2000, why: *squared}
  - {rows: 10000, classes: 2, sample: 10000, why: *squared}
  - {rows: 4000, columns: 20, classes: 2, sample: 4000, why: *squared}
  - {rows: 1000, columns: 100, classes: 2, sample: 1000, why: *squared}
  - {rows: 2000, classes: 15, sample: 2000, why: *squared}
  - {rows: 500, columns: 50, classes: 15, leave_out: true, why: *squared}
  - rows: 300
    columns: 200
    knobs: {penalty: {low: 0.03162, points: 14}}
    why: its grid starts without the smallest penalties, which are slow on so many columns
