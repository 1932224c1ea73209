# @package _global_
objective: cv_loss
study:
  name: compare
  description: several tuned families on shared splits, by nested cross-validation
  trial: foldpath.trials.compare
  models: null # from simplest to most complex; null takes the list for the table's task
  for_regression: [linear, ridge, lasso, subset, kernel_ridge, knn, tree, boosting]
  for_classes: [logistic, knn, tree, boosting]
  baseline: baseline
  grids: {} # by family and parameter, such as {knn: {n_neighbors: 1..49}}
  inner: {kind: kfold, folds: null, train: 0.8, repeats: 1, shuffle: true, stratify: null}
  # Where split.folds or inner.folds is null, the last of these that the table exceeds applies.
  sizes:
    - {rows: 0, outer: {folds: 10}, inner: {folds: 5}}
    - {rows: 20000, outer: {folds: 5}, inner: {folds: 3}}
    - {rows: 200000, outer: {kind: holdout, train: 0.9}, inner: {kind: holdout, train: 0.9}}
  explain: true # permutation importance and a learning curve for the chosen family
split:
  folds: null
