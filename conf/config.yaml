# The study comes last, so that it can set any other part of the config.
defaults:
  - _self_
  - data: boston
  - model: ridge
  - split: kfold
  - study: compare

seed: 0 # determines every random draw
metric: null # null is mse for regression and brier for classes, or cost if costs are given
costs: {} # for metric=cost, as in +costs.false_positive=1 +costs.false_negative=20
rule: min # or one_se, the simplest candidate within a standard error of the best

objective: null # the metric that a sweep ranks its jobs by; a study declares its own
direction: null # min or max; null takes it from the objective's name, as in cv_loss and test_r2

formats: [png] # png, svg and pdf for the figures, and tex for the tables
workers: null # processes for one job; null is one for each core, and ray uses a Ray cluster
resume: false # skip each job that has finished with the same settings, data, code and version
tracking: true # record the run in MLflow
experiment: null # in MLflow; null is the study's name
tags: {} # for the MLflow run, as in +tags.paper=icml
