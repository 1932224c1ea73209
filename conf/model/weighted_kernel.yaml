name: weighted_kernel
description: a smooth surface, by a kernel that weighs each column by how much it matters
regressor:
  _target_: foldpath.WeightedKernelRegressor
  sigma: 3
  landmarks: 400
classifier:
  _target_: foldpath.WeightedKernelClassifier
  sigma: 2
  landmarks: 200
encoding: scaled
unskew: true
grid:
  penalty: auto
knobs:
  penalty: {label: penalty λ, simpler: higher, low: 1e-7, high: 0.1, points: 10, least: 1e-10}
limits:
  - {rows: 20000, sample: 20000, why: &cost a fit costs rows × landmarks × (landmarks + columns)}
  - {rows: 10000, columns: 200, sample: 10000, why: *cost}
  - {rows: 2000, columns: 1000, sample: 2000, why: *cost}
  - rows: 200
    classes: 2
    knobs: {penalty: {low: 1e-5, points: 6}}
    why: its grid starts without the smallest penalties, which are slow with several classes
  - {rows: 5000, classes: 5, sample: 5000, why: &steps each of its steps costs rows × landmarks × classes}
  - {classes: 12, set: {landmarks: 100}, why: *steps}
  - {classes: 40, leave_out: true, why: *steps}
  - {columns: 5000, leave_out: true, why: a weight for each of so many columns is slow to learn and mostly noise}
