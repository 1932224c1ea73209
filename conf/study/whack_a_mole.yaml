# @package _global_
study:
  name: whack_a_mole
  description: the hits that clear a board, by linear algebra over GF(2)
  trial: foldpath.trials.whack_a_mole
  size: 4 # at most 2000
  moles: [1, 2, 4, 8, 9, 10, 11, 14] # row by row from the bottom left; or all, or random
