# @package _global_
defaults:
  - override /data: cubic
  - _self_

study:
  name: losses
  description: the constant that each of three losses prefers
  trial: foldpath.trials.losses
  rows: 30
  # count constants are scored, evenly spaced from low to high.
  low: -10
  high: 20
  count: 100
  # The third loss charges these for each unit by which the constant is too high or too low,
  too_high: 1/5
  too_low: 10
  # and divides each point's charge by |x − focus| + softening.
  focus: 5
  softening: 0.01
