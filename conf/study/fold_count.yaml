# @package _global_
defaults:
  - override /data: quadratic
  - _self_

study:
  name: fold_count
  description: how many folds, and how hold-out, cross-validation and Cp compare
  trial: foldpath.trials.fold_count
  runs: 1000
  truth_rows: 1000 # inputs over which a true error is averaged
  # Estimating the error of one degree with each number of folds.
  rows: 30
  degree: 2
  folds: [2, 3, 5, 10, "${study.rows}"]
  # Choosing among degrees, on samples of each size.
  sizes: [30, 3000]
  degrees: 0..11
  choice_folds: 10
  holdout_train: 2/3
  test_rows: 30 # a test set, on which the degree is also chosen, as it never should be
