name: cubic
description: "a synthetic truth: the cubic through four points, on [0, 15]"
function: foldpath.data.functions.through_points
arguments:
  points: [[0, 10], [5, 5], [8, 12], [12, 0]]
low: 0
high: 15
dimensions: 1
noise: 10**0.5 # standard deviation, so the variance is 10
