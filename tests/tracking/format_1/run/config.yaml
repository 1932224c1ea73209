study:
  name: tune
  description: one family along its grid, as a curve or a heat map
  trial: foldpath.studies.tune.tune
  test:
    kind: holdout
    train: 0.8
    shuffle: true
    stratify: null
  refit: true
  names: {}
data:
  name: boston
  description: house values in 506 Boston tracts, from 12 attributes
  path: null
  target: null
  task: null
  positive: null
  drop: []
  use: null
  numeric: []
  categorical: []
  group: null
  time: null
  shuffle: null
  sheet: null
  encoding: null
  separator: null
  header: null
  decimal: null
  dates: null
  missing: []
model:
  name: ridge
  description: least squares with a penalty on the squared coefficients
  regressor:
    _target_: foldpath.Ridge
  encoding: scaled
  grid:
    penalty: auto
  knobs:
    penalty:
      label: penalty λ
      simpler: higher
      low: 1.0e-05
      high: 100.0
      points: 29
      least: 1.0e-10
      most: 1000000.0
  limits:
  - rows: 250000
    columns: 100
    sample: 250000
    why: a fit costs rows × columns²
  - rows: 50000
    columns: 400
    sample: 50000
    why: a fit costs rows × columns²
  - rows: 10000
    columns: 1000
    sample: 10000
    why: a fit costs rows × columns²
  - rows: 2000
    columns: 2000
    sample: 2000
    why: a fit costs rows × columns²
split:
  kind: kfold
  folds: 5
  train: 2/3
  repeats: 1
  shuffle: true
  stratify: null
metric: null
rule: min
seed: 0
formats:
- png
workers: 1
resume: false
tracking: true
