"""Scores the defaults beside a constant and a linear model.

`python -m tests.baselines.scoring 1000` prints a line for each problem, and then a summary.
"""

import sys
import warnings

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from tests.baselines.problems import generate

MARGIN = 0.15  # in R² or log loss


def score(model, problem):
    """Higher is better. A class that training lacked is left out."""
    if not problem.is_classification:
        return model.score(problem.X_test, problem.y_test)
    is_known = np.isin(problem.y_test, model.classes_)
    probabilities = model.predict_proba(problem.X_test[is_known])
    return -log_loss(problem.y_test[is_known], probabilities, labels=model.classes_)


def baselines(problem):
    """The scores of a constant and of a linear model."""
    flatten = FunctionTransformer(lambda X: X.reshape(len(X), -1))
    constant, linear = DummyRegressor(), RidgeCV(np.logspace(-3, 3, 7))
    if problem.is_classification:
        constant, linear = DummyClassifier(), LogisticRegression(max_iter=1000)
    models = (make_pipeline(flatten, StandardScaler(), last) for last in (constant, linear))
    return [score(model.fit(problem.X, problem.y), problem) for model in models]


def fit_default(problem, seed, **metadata):
    kinds = (DNNRegressor, DNNClassifier) if problem.X.ndim == 2 else (CNNRegressor, CNNClassifier)
    params = {} if problem.X.ndim == 2 else {"conv_dims": problem.X.ndim - 2}
    model = kinds[problem.is_classification](random_state=seed, **params)
    return model.fit(problem.X, problem.y, **metadata)


def main(seeds):
    warnings.simplefilter("ignore")
    gaps = []
    for seed in seeds:
        problem = generate(seed)
        gaps.append(np.subtract(baselines(problem), score(fit_default(problem, seed), problem)))
        print(seed, *gaps[-1].round(3), problem.description, flush=True)
    for name, behind in zip(("a constant", "a linear model"), np.transpose(gaps), strict=True):
        losses = behind[behind > 0]
        print(
            f"Behind {name} on {len(losses)} of {len(gaps)}, by {np.median(losses):.3f} in the "
            f"median and {behind.max():.3f} at most; by over {MARGIN} on {sum(behind > MARGIN)}."
        )


if __name__ == "__main__":
    main(range(*map(int, sys.argv[1:])))
