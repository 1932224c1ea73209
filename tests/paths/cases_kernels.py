from foldpath.estimators.weighted_kernel import WeightedKernelClassifier, WeightedKernelRegressor

CASES = [
    (WeightedKernelRegressor(), {"penalty": [1e-7, 1e-5, 1e-3, 0.01, 1]}),
    (WeightedKernelRegressor(landmarks=15, sigma=1), {"penalty": [1e-4, 0.1]}),
    (WeightedKernelClassifier(landmarks=30), {"penalty": [1e-5, 1e-3, 0.1]}),
]
