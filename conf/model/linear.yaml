name: linear
description: least squares on all the columns
regressor:
  _target_: foldpath.LeastSquares
encoding: unscaled
limits:
  - {rows: 250000, columns: 100, sample: 250000, why: &squared a fit costs rows × columns²}
  - {rows: 50000, columns: 400, sample: 50000, why: *squared}
  - {rows: 10000, columns: 1000, sample: 10000, why: *squared}
  - rows: 2000
    columns: 2000
    leave_out: true
    why: least squares on so many columns is slow, and poor without a penalty
