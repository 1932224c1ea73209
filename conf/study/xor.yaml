# @package _global_
study:
  name: xor
  description: XOR by a line, by a product feature and by a small network
  trial: foldpath.trials.xor
  points: [[-1, -1, -1], [-1, 1, 1], [1, -1, 1], [1, 1, -1]] # each is [x1, x2, label]; at most 8
