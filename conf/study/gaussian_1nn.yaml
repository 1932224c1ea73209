# @package _global_
study:
  name: gaussian_1nn
  description: a narrow Gaussian interpolant as the nearest neighbour
  trial: foldpath.trials.gaussian_1nn
  points: null # each is [x1, x2, label]; null draws `rows` of them on the unit square
  queries: null # each is [x1, x2]; null draws `test_rows` of them within the points' range
  rows: 20
  test_rows: 500
  least_beta: null # null is 1 over the points' largest squared distance
  steps: 25 # values of β, evenly spaced in their logarithm, ending above every sufficient β
