# @package _global_
defaults: [{override /data: boston_full}, _self_]
study:
  name: scatter
  description: the target against each attribute, ranked by what each explains alone
  trial: foldpath.trials.scatter
  most_panels: 24 # every attribute is ranked, and the first of them are drawn
  most_points: 2000 # every row is fitted, and a sample of them is drawn
