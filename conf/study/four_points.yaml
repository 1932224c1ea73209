# @package _global_
study:
  name: four_points
  description: polynomials of rising dimension through four points
  trial: foldpath.trials.four_points
  points: [[1, 3], [2, 2], [3, 0], [4, 5]]
  dimensions: 1..4 # numbers of terms
