# @package _global_
defaults:
  - /preset/few
  - _self_
  - override /data: boston_full
  - override /split: customary
objective: validation_mse
study:
  name: best_subset
  description: every subset of a few attributes, chosen by validation, Cp, AIC and BIC
  trial: foldpath.trials.best_subset
