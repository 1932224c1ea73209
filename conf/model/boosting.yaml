name: boosting
description: gradient boosting of small trees on binned columns
regressor:
  _target_: sklearn.ensemble.HistGradientBoostingRegressor
  max_leaf_nodes: 8
  early_stopping: false
classifier:
  _target_: sklearn.ensemble.HistGradientBoostingClassifier
  max_leaf_nodes: 8
  early_stopping: false
encoding: unscaled
grid:
  max_iter: auto
knobs:
  max_iter: {label: rounds, simpler: lower, low: 2, high: 100, points: 16, integer: true}
