# @package _global_
objective: cv_loss
study:
  name: compare
  description: several tuned families on shared splits, by nested cross-validation
  trial: foldpath.trials.compare
  models: null # from simplest to most complex; null takes the list for the table's task
  for_regression: [linear, ridge, lasso, subset, kernel_ridge, weighted_kernel, knn, tree, extra_trees, boosting, linear_boosting]
  for_wide_classes: [sparse_logistic] # added with fewer than ten rows for each column
  for_classes: [logistic, weighted_kernel, knn, tree, extra_trees, boosting]
  baseline: baseline # the family that the others must beat
  grids: {} # by family and parameter, such as {knn: {n_neighbors: 1..49}}
  # The split that tunes the families, inside each outer split.
  inner: {kind: kfold, folds: null, train: 0.8, repeats: 1, shuffle: true, stratify: null}
  # Where split.folds or inner.folds is null, the last of these that the table exceeds applies.
  # evidence counts a group as one row, and is at most ten times the rows outside the commonest class.
  # With shared, and no change to inner above, five or more outer folds share their inner fits.
  sizes:
    - {rows: 0, outer: {folds: 10}, inner: {folds: 5}, shared: true}
    - {rows: 2000, outer: {folds: 5}, inner: {folds: 5}, shared: true}
    - {rows: 20000, outer: {folds: 5}, inner: {folds: 3}, shared: true}
    - {rows: 50000, evidence: 50000, outer: &fifth {kind: holdout, train: 0.8}, inner: *fifth, shared: true}
    - {rows: 200000, outer: &tenth {kind: holdout, train: 0.9}, inner: *tenth, shared: true}
  blend: true # a weighted mix of the families competes with them; false delivers one family
  tune_threshold: true # for a metric of decisions between two classes; false predicts the likelier
  bounds: auto # the least and the most that a numeric target can be, such as [0, null], or false
  log_target: auto # also fit log_models to the log of a skewed amount; true does so for every family
  # The families to fit on the log scale, each with any values that replace its auto grids.
  # null leaves one out.
  log_models: {linear: {}, ridge: {}, weighted_kernel: {}, boosting: {max_depth: [4]}}
  last_value: true # with a time order, the naive forecast is a second baseline
  explain: true # importance, partial dependence, kept columns and a learning curve
budget: null # the seconds of wall time that the comparison may take; null sets no limit
split:
  folds: null
