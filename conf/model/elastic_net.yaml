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
