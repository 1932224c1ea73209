# @package _global_
study:
  name: svm
  description: a linear SVM by subgradient descent, and its support vectors
  trial: foldpath.trials.svm
  points: null # each is [x1, x2, label]; null draws them from two normal distributions
  rows: 30 # in each class
  centre: [1.5, 1.5] # of the class +1. The class -1 lies opposite
  sd: 1
  C: 1
  support: 1.01 # a support vector has y(w·x + b) no greater than this
