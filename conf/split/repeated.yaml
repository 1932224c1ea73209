# Folds, shuffled afresh several times.
defaults: [kfold, _self_]
repeats: 5
