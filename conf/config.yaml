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

formats: [png] # of the figures: png, svg, pdf
workers: null # processes for one job; null is one for each core that the job has
resume: false # skip each job that has finished with the same settings, data and version
tracking: true # record the run in MLflow
