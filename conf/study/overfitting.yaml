# @package _global_
defaults:
  - override /data: sine_squared
  - override /model: polynomial
  - _self_

objective: test_mse
study:
  name: overfitting
  description: training and test error against the dimension of a polynomial or sine basis
  trial: foldpath.trials.overfitting
  rows: 30 # to train on, in each run
  test_rows: 1000
  runs: 100
  dimensions: 1..18 # numbers of terms
  drawn: [2, 5, 10, 14, 18] # the dimensions whose fits are drawn
