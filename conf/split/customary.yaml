# @package _global_
# The hold-out split that a bundled set is known by. Any other table gets a random one.
defaults: [holdout@split, _self_]
split:
  train: ${oc.select:by_data.${data.name}.train,0.8}
  shuffle: ${oc.select:by_data.${data.name}.shuffle,true}
by_data:
  boston: &boston {train: 400, shuffle: false}
  boston_full: *boston
