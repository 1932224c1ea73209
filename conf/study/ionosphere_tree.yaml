# @package _global_
defaults:
  - tune
  - _self_
  - override /data: ionosphere
  - override /model: tree
  - override /split: stratified
study:
  name: ionosphere_tree
  description: the depth of an entropy tree by cross-validation, with a drawing of the tree
  trial: foldpath.trials.ionosphere_tree
  written_for: tree
  test: {train: 200, shuffle: false}
  tune_threshold: false # the classic experiment takes the majority
  names: {max_depth: depth}
data:
  shuffle: 1
model:
  classifier:
    criterion: entropy
  grid:
    max_depth: 1..5
split:
  folds: 10
  shuffle: false
metric: error
