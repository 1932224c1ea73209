# @package _global_
study:
  name: coefficient_sign
  description: a coefficient whose sign is not its correlation's
  trial: foldpath.trials.coefficient_sign
  rows: 100
  correlation: 0.8 # between x1 and x2
  weights: [[1, -2], [-1, 2]] # one case for each [w1, w2]: y = w1·x1 + w2·x2 + noise
  noise: 0.3 # its standard deviation
