# One random split. train is a share of the rows, or their number.
defaults: [kfold, _self_]
kind: holdout
