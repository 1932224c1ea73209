# @package _global_
study:
  name: kernel_offset
  description: when c + x·z is a kernel, and what c does to a fit
  trial: foldpath.trials.kernel_offset
  points: [[1, 2.5], [2, 2.5], [3, 4], [4, 4]] # each is [x1, ..., y]
  few_points: [[2, 3]] # a second sample, too small to determine a line
  offsets: [-2..0:0.5, 10**-1..10**2:0.25] # the values of c
