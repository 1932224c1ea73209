# @package _global_
objective: cv_loss
study:
  name: tune
  description: one family along its grid, as a curve or a heat map
  trial: foldpath.trials.tune
  # Rows set aside before tuning, to test the chosen candidate. With null there are none.
  test: {kind: holdout, train: 0.8, shuffle: true, stratify: null}
  refit: true # false fits the chosen candidate on the first fold's training rows alone
  tune_threshold: true # for a metric of decisions between two classes; false takes the likelier
  bounds: auto # the least and the most that a numeric target can be, such as [0, null], or false
  log_target: false # fit the logarithm of the target, and score on its own scale
  names: {} # other names for parameters in the tables and metrics
  written_for: null # the only model to accept, in a study that sets its parameters
split:
  folds: 5
