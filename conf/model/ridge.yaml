name: ridge
description: least squares with a penalty on the squared coefficients
regressor:
  _target_: foldpath.Ridge
encoding: scaled
grid:
  penalty: auto
knobs:
  penalty: {label: penalty λ, simpler: higher, low: 1e-5, high: 1e2, points: 29, least: 1e-10, most: 1e6}
limits:
  - {rows: 250000, columns: 100, sample: 250000, why: &squared a fit costs rows × columns²}
  - {rows: 50000, columns: 400, sample: 50000, why: *squared}
  - {rows: 10000, columns: 1000, sample: 10000, why: *squared}
  - {rows: 2000, columns: 2000, sample: 2000, why: *squared}
  - columns: 5000
    knobs: {penalty: {low: 1e-2, high: 1e6}}
    why: its grid starts at the larger penalties that so many columns need
