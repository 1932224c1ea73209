# @package _global_
defaults:
  - override /data: cubic
  - _self_

study:
  name: polynomial_order
  description: a polynomial's degree by training loss, validation and complexity penalties
  trial: foldpath.trials.polynomial_order
  rows: 30
  train_rows: 20 # the rest validate
  test_rows: 1000
  degrees: 0..30
