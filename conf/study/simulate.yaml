# @package _global_
defaults:
  - override /data: sine_squared
  - override /model: polynomial
  - _self_

objective: test_mse
study:
  name: simulate
  description: any family against a known truth, with bias², variance and noise separated
  trial: foldpath.trials.simulate
  rows: 30 # to train on, in each run
  test_rows: 1000
  runs: 100
