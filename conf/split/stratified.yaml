# Folds with the same mix of classes, or of a numeric target's deciles.
defaults: [kfold, _self_]
stratify: true
