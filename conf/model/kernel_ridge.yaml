name: kernel_ridge
description: a smooth surface of Gaussian bumps, one on each training row
regressor:
  _target_: foldpath.GaussianKernelRidge
encoding: scaled
grid:
  gamma: auto
  sigma: auto
knobs:
  # Wide and never extended: more penalties cost little, but a second round rebuilds each kernel.
  gamma: {label: penalty γ, simpler: higher, low: 1e-9, high: 1, points: 19}
  sigma: {label: width σ, simpler: higher, low: 0.35, high: 2.8, points: 4, unit: root_columns, least: 0.01, most: 1e4}
limits:
  - rows: 1200
    set: {landmarks: 400}
    why: its surface has bumps on only 400 of the rows (Nyström's method)
  - {rows: 20000, sample: 20000, why: &cost each width costs rows × bumps × (bumps + columns)}
  - {rows: 5000, columns: 200, sample: 5000, why: *cost}
  - {rows: 2000, columns: 1000, sample: 2000, why: *cost}
