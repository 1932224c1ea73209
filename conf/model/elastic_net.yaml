name: elastic_net
description: least squares with a mixture of the lasso's and ridge's penalties
regressor:
  _target_: foldpath.ElasticNet
  scale_target: true
encoding: scaled
grid:
  penalty: auto
  l1_ratio: [0.1, 0.5, 0.9, 0.99]
knobs:
  penalty: {label: penalty λ, simpler: higher, low: 2e-4, high: 20, points: 26, least: 1e-9, most: 1e4}
  l1_ratio: {label: the lasso's share ρ, simpler: higher}
limits:
  - {rows: 250000, columns: 100, sample: 250000, why: &squared a fit costs rows × columns²}
  - {rows: 50000, columns: 400, sample: 50000, why: *squared}
  - {rows: 10000, columns: 1000, sample: 10000, why: *squared}
  - {rows: 1500, columns: 2000, sample: 1500, why: *squared}
  - rows: 300
    columns: 1000
    knobs: {penalty: {low: 0.05, points: 10}}
    why: its grid starts without the smallest penalties, which are slow on so many columns
