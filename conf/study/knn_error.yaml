# @package _global_
defaults: [voted_centres, _self_]
objective: test_error
study:
  name: knn_error
  description: the test error of k-NN against k, on random voted-centre truths
  trial: foldpath.trials.knn_error
  fidelity: 0.8 # the chance that a label is the truth's; otherwise it is a fair coin's
  k: 1..49
  m: 4000 # training points
  test_rows: 1000
  runs: 100
  shared_sample: false # true scores every k on one draw per run
