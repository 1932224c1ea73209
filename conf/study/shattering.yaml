# @package _global_
study:
  name: shattering
  description: the labellings that circles about the origin can give
  trial: foldpath.trials.shattering
  points: [[1, 1], [-2, -3]] # at most 8
