"""What opens and closes each estimator's docstring."""

INTRODUCTIONS = {
    "dense": """\
It takes tables: arrays, DataFrames or sparse matrices. A row is imputed, scaled and embedded, as
the parameters ask. Each hidden layer then applies its weights, optional batch normalisation, the
activation and dropout.""",
    "convolutional": """\
It takes images or signals. A sample is scaled, and passes through one stage for each of `filters`
and then through the head. A stage is `convs_per_stage` convolutions and `mlpconv_layers` 1×1
convolutions, each followed by optional batch normalisation and the activation, and then one
pooling.""",
}

EXAMPLES = {
    "DNNClassifier": """\
>>> from sklearn.datasets import load_iris
>>> from skdnn import DNNClassifier
>>> X, y = load_iris(return_X_y=True)
>>> model = DNNClassifier((32,), "tanh", random_state=0).fit(X, y)
>>> model.predict(X[[0, 50, 100]])
array([0, 1, 2])""",
    "DNNRegressor": """\
>>> from sklearn.datasets import make_friedman1
>>> from skdnn import DNNRegressor
>>> X, y = make_friedman1(600, n_features=5, random_state=0)
>>> model = DNNRegressor((64, 64), random_state=0).fit(X[:500], y[:500])
>>> model.score(X[500:], y[500:]) > 0.9
True""",
    "CNNClassifier": """\
>>> from sklearn.datasets import load_digits
>>> from skdnn import CNNClassifier
>>> digits = load_digits()
>>> model = CNNClassifier((16,), max_iter=5, random_state=0).fit(digits.images, digits.target)
>>> model.input_shape_
(8, 8, 1)
>>> model.predict(digits.images[:2])
array([0, 1])""",
    "CNNRegressor": """\
Estimate the frequency of a wave whose phase is unknown:

>>> import numpy as np
>>> from skdnn import CNNRegressor
>>> rng = np.random.default_rng(0)
>>> y = rng.uniform(0.2, 1.0, 600)
>>> X = np.sin(y[:, None] * np.arange(40) + rng.uniform(0, 2 * np.pi, (600, 1)))
>>> model = CNNRegressor((16, 16), conv_dims=1, max_iter=20, random_state=0)
>>> model.fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.9
True""",
}
