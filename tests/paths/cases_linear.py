import numpy as np
from sklearn import linear_model
from sklearn.kernel_ridge import KernelRidge

from foldpath import ElasticNet, GaussianKernelRidge, Lasso, LinearSVM, Logistic, Ridge
from foldpath.estimators.logistic import SparseLogistic

PENALTIES = [1e-4, 1e-3, 0.01, 0.1, 1, 100]

random = np.random.default_rng(0)
# Enough rows for Lanczos's method, and positive for the chi2 kernel.
X = random.uniform(size=(330, 3))
y = np.sin(4 * X[:, 0]) + X[:, 1] + random.normal(size=330) / 10

CASES = [
    (Ridge(), {"penalty": [0, 1e-12, *PENALTIES]}),
    (Ridge(fit_intercept=False), {"penalty": PENALTIES}),
    (Lasso(), {"penalty": [0, *PENALTIES]}),
    (Lasso(fit_intercept=False), {"penalty": [0.01, 1]}),
    (ElasticNet(), {"penalty": [0, 1e-3, 0.1], "l1_ratio": [0, 0.5, 1]}),
    (ElasticNet(scale_target=True), {"penalty": [1e-3, 0.1]}),
    (GaussianKernelRidge(), {"gamma": PENALTIES, "sigma": [1, 300]}),
    (GaussianKernelRidge(landmarks=15, fit_intercept=False, sigma=3), {"gamma": PENALTIES}),
    (GaussianKernelRidge(), {"gamma": [1e-7, *PENALTIES], "sigma": [0.05, 2]}, X, y),
    (Logistic(), {"penalty": [1e-6, *PENALTIES]}),
    (SparseLogistic(), {"penalty": [1e-3, 0.01, 0.1, 100]}),
    (SparseLogistic(fit_intercept=False, relative=True), {"penalty": [0.05, 0.5]}),
    (LinearSVM(), {"C": [1e-3, 0.1, 10]}),
    (linear_model.Ridge(), {"alpha": [1e-9, *PENALTIES]}),
    (linear_model.Ridge(solver="svd", fit_intercept=False), {"alpha": [0.01, 1]}),
    (linear_model.Lasso(), {"alpha": [0.01, 0.1, 1]}),
    (linear_model.ElasticNet(), {"alpha": [0.01, 1], "l1_ratio": [0.2, 0.9]}),
    (KernelRidge(kernel="rbf"), {"alpha": PENALTIES, "gamma": [None, 1e-3]}),
    (KernelRidge(), {"alpha": [0.1, 1]}),
    (
        KernelRidge(degree=2, gamma=0.5),
        {"alpha": PENALTIES[1:], "kernel": ["poly", "laplacian", "cosine", "chi2"]},
        X[:60],
        y[:60],
    ),
    (linear_model.LogisticRegression(), {"alpha": [0.01, 1, 100]}),
    (linear_model.LogisticRegression(), {"C": [0.01, 100]}),
    (
        linear_model.LogisticRegression(fit_intercept=False),
        {"alpha": [1], "class_weight": ["balanced", {7: 3}]},
    ),
]
