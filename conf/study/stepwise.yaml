# @package _global_
defaults:
  - _self_
  - override /data: boston_full
  - override /split: customary
study:
  name: stepwise
  description: forward and backward search by validation error, beside the best of all subsets
  trial: foldpath.studies.stepwise.stepwise
  attributes: null # or their names
  most_attributes: 200 # with more, the first this many that forward search adds on the fitting rows
  most_exhaustive: 22 # with more attributes, the best of all subsets is not sought
