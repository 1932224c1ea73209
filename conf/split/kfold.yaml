# Shuffled folds, stratified for classes.
kind: kfold
folds: 10
train: 2/3
repeats: 1
shuffle: true
stratify: null
