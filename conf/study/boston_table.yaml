# @package _global_
defaults:
  - /preset/kernel
  - _self_
  - override /model: kernel_ridge
  - override /split: holdout
objective: test_loss
study:
  name: boston_table
  description: the mean, each attribute alone, all of them and kernel ridge, on repeated splits
  trial: foldpath.trials.boston_table
  runs: 20
  linear: linear
  inner: {kind: kfold, folds: 5, train: 0.8, repeats: 1, shuffle: true, stratify: null}
  most_rows: 5000 # a longer table is sampled
split:
  repeats: ${study.runs}
