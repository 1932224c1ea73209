# @package _global_
objective: validation_error
study:
  name: two_fold
  description: two-fold cross-validation of two given classifiers
  trial: foldpath.trials.two_fold
  fold_1: [[2, -1], [7, -1], [4, 1]] # each point is [x, label]
  fold_2: [[1, -1], [3, 1], [6, 1]]
  classifier_1: [-1, 5] # sign(slope · x + intercept), fitted on fold 1
  classifier_2: [2, -3] # fitted on fold 2
