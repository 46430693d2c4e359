"""The defaults are never far worse than a constant or a linear model.

SKDNN_PROBLEMS=1000 runs it at length.
"""

import os

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from tests.baselines.problems import generate

MARGIN = 0.1  # in R² or log loss


def score(model, problem):
    if problem.is_classification:
        probabilities = model.predict_proba(problem.X_test)
        return -log_loss(problem.y_test, probabilities, labels=model.classes_)
    return model.score(problem.X_test, problem.y_test)


def best_baseline(problem):
    flatten = FunctionTransformer(lambda X: X.reshape(len(X), -1))
    constant, linear = DummyRegressor(), RidgeCV(np.logspace(-3, 3, 7))
    if problem.is_classification:
        constant, linear = DummyClassifier(), LogisticRegression(max_iter=1000)
    models = (make_pipeline(flatten, StandardScaler(), last) for last in (constant, linear))
    return max(score(model.fit(problem.X, problem.y), problem) for model in models)


def default_for(problem):
    if problem.X.ndim == 3:
        return (CNNClassifier if problem.is_classification else CNNRegressor)(conv_dims=1)
    return DNNClassifier() if problem.is_classification else DNNRegressor()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SKDNN_PROBLEMS", 20))))
def test_a_fit_and_a_stream_of_updates_after_it(seed):
    problem = generate(seed)
    floor = best_baseline(problem) - MARGIN
    model = default_for(problem).set_params(random_state=seed).fit(problem.X, problem.y)
    fitted = score(model, problem)
    assert fitted > floor, problem.description

    rng = np.random.default_rng(seed)
    for size in rng.choice([1, 2, 32], 6):
        rows = rng.integers(len(problem.y), size=size)
        model.partial_fit(problem.X[rows], problem.y[rows])
    assert score(model, problem) > fitted - MARGIN / 2, problem.description
