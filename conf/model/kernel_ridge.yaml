name: kernel_ridge
description: a smooth surface of Gaussian bumps, one on each training row
regressor:
  _target_: foldpath.GaussianKernelRidge
encoding: scaled
grid:
  gamma: auto
  sigma: auto
knobs:
  gamma: {label: penalty γ, simpler: higher, low: 1e-7, high: 1e-1, points: 13, least: 1e-12, most: 1e2}
  sigma: {label: width σ, simpler: higher, low: 0.35, high: 2.8, points: 4, unit: root_columns, least: 0.01, most: 1e4}
limits:
  - rows: 1500
    set: {landmarks: 500}
    why: the surface is built on 500 of the rows (Nyström's method) and fitted to all
