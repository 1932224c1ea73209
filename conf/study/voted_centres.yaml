# @package _global_
study:
  name: voted_centres
  description: one random two-class truth, the vote of labelled centres on a square
  trial: foldpath.trials.voted_centres
  centres: 100
  votes: 3 # the nearest centres, which vote
