# @package _global_
defaults:
  - tune
  - _self_
  - override /data: iris
  - override /model: knn
  - override /split: first
study:
  name: iris_knn
  description: k-NN for one species of iris on two attributes, with the regions of each k
  trial: foldpath.trials.iris_knn
  written_for: knn
  k: 1..3
  positive: ${data.positive} # names the class +1 in the figure
  test: {train: 100, shuffle: false}
  refit: false
  tune_threshold: false # the classic experiment takes the majority
  names: {n_neighbors: k, cv_error: validation_error}
data:
  use: [petal_width, sepal_width]
  positive: virginica
  shuffle: 1
model:
  encoding: unscaled
  grid:
    n_neighbors: ${study.k}
split:
  train: 50
metric: error
