# @package _global_
defaults:
  - override /data: cubic
  - _self_

study:
  name: cubic
  description: the cubic through four points, and a noisy sample of it
  trial: foldpath.trials.cubic
  rows: 30
  axes: [-5, 20] # the ends of both axes in the first figure
