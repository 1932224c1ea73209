# @package _global_
defaults:
  - /preset/few
  - _self_
  - override /data: boston_full
  - override /split: customary
study:
  name: penalties
  description: ridge and lasso along their penalties, raw and rescaled, beside subset search
  trial: foldpath.trials.penalties
  most_attributes: 200 # for stepwise search
  points: 300 # on the logarithmic grid of λ
  margin: 1e4 # how far that grid reaches past the range in which λ matters
