# @package _global_
defaults:
  - tune
  - /preset/kernel
  - _self_
  - override /model: kernel_ridge
study:
  name: kernel_ridge
  description: Gaussian kernel ridge over its penalty and width, on one split
  test: {train: 2/3}
  bounds: false # the classic experiment scores the surface as it is
