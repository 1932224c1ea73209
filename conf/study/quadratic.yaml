# @package _global_
defaults:
  - override /data: quadratic
  - _self_

objective: cv_sse
study:
  name: quadratic
  description: a polynomial's degree by R², by cross-validation and by Cp, AIC and BIC
  trial: foldpath.trials.quadratic
  rows: 30
  degrees: 0..11
  drawn: 0..10 # the degrees whose fits are drawn
  runs: 100 # other samples, to show how often each degree is chosen
