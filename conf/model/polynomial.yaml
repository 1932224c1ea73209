name: polynomial
description: a polynomial in each attribute, added together
regressor:
  _target_: foldpath.BasisRegressor
  basis: polynomial
encoding: unscaled
grid:
  degree: auto
knobs:
  degree: {label: degree, simpler: lower, low: 0, high: 10, most: rows}
limits:
  - {rows: 100000, sample: 100000, why: a fit costs the rows times the square of the terms}
  - {columns: 20, rows: 20000, sample: 20000, why: a fit costs the rows times the square of the terms}
  - {columns: 50, grid: {degree: 0..3}, why: every degree adds a term for each column}
  - {columns: 300, leave_out: true, why: every degree adds a term for each column}
