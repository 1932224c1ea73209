# @package _global_
defaults:
  - override /data: cubic
  - _self_

objective: truth_mse
study:
  name: sample_size
  description: what more rows do to a polynomial of needlessly high degree
  trial: foldpath.trials.sample_size
  rows: 5000
  sizes: 50..${study.rows}:50
  degree: 30
  powers: [0, 2, 4, 6, 8] # whose coefficients are followed
  grid_points: 1000 # at which the fit is compared with the truth
