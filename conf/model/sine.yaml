name: sine
description: sin(πx), …, sin(kπx) of each attribute, for attributes between 0 and 1
regressor:
  _target_: foldpath.BasisRegressor
  basis: sine
encoding: unscaled
grid:
  degree: auto
knobs:
  degree: {label: number of sines, simpler: lower, low: 1, high: 12, most: rows}
limits:
  - {rows: 100000, sample: 100000, why: a fit costs the rows times the square of the terms}
  - {columns: 20, rows: 20000, sample: 20000, why: a fit costs the rows times the square of the terms}
  - {columns: 50, grid: {degree: 1..3}, why: every degree adds a term for each column}
  - {columns: 300, leave_out: true, why: every degree adds a term for each column}
