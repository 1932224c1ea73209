# The study comes last, so that it can set any other part of the config.
defaults:
  - _self_
  - data: boston
  - model: ridge
  - split: kfold
  - study: compare

seed: 0 # determines every random draw
metric: null # mse for regression and brier for classes
rule: min # or one_se
