name: baseline
description: the training mean, or the class frequencies
regressor:
  _target_: sklearn.dummy.DummyRegressor
classifier:
  _target_: sklearn.dummy.DummyClassifier
encoding: none
