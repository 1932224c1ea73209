# Leave out one row, or one group, at a time.
defaults: [kfold, _self_]
kind: loo
