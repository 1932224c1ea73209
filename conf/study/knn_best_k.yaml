# @package _global_
defaults: [knn_error, _self_]
objective: winner_error
study:
  name: knn_best_k
  description: the best k of k-NN against the number of training points
  trial: foldpath.trials.knn_best_k
  m: [100, "500..4000:500"]
