# @package _global_
defaults:
  - _self_
  - override /data: boston_full
  - override /split: customary
objective: forward_mse
study:
  name: stepwise
  description: forward and backward search by validation error, beside the best of all subsets
  trial: foldpath.trials.stepwise
  # Their names, or a count: the first that many that forward search adds on the fitting rows.
  attributes: 200
  most_exhaustive: 22 # with more attributes, the best of all subsets is not sought
