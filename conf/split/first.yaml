# Train on the first rows and hold out the rest.
defaults: [kfold, _self_]
kind: holdout
shuffle: false
