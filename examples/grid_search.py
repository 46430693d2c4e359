"""Search a CNN's activation, penalty, pooling and head, in a pipeline."""

import numpy as np
from common import Options, digits, panels
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from skdnn import CNNClassifier

options = Options.parse(__doc__)
data = digits(seed=0)

# A pipeline passes flat rows, and input_shape folds them back into images.
network = CNNClassifier((16, 32), input_shape=(8, 8), max_iter=options.epochs(10), random_state=0)
pipeline = Pipeline([("scale", MinMaxScaler()), ("cnn", network)])
grid: dict[str, list] = {
    "cnn__activation": ["relu", "tanh"] if options.quick else ["relu", "tanh", "gelu"],
    "cnn__alpha": [1e-5, 1e-2],
    "cnn__pooling": ["max", "average"],
    "cnn__head": ["fc", "gap"],
}
search = data.fit(GridSearchCV(pipeline, grid, cv=2 if options.quick else 3, error_score="raise"))
print(f"Best: {search.best_params_}")
print(f"Accuracy: {search.best_score_:.3f} in cross-validation, ", end="")
print(f"{search.score(data.X_test, data.y_test):.3f} on the test rows")

figure, axes = panels(len(grid))
for ax, (name, values) in zip(axes, grid.items(), strict=True):
    for place, value in enumerate(values):
        chosen = [params[name] == value for params in search.cv_results_["params"]]
        scores = search.cv_results_["mean_test_score"][chosen]
        print(f"{name}={value!r}: best {scores.max():.3f}, mean {scores.mean():.3f}")
        ax.plot(np.full(len(scores), place), scores, "o", alpha=0.5)
    ax.set_xticks(range(len(values)), map(str, values))
    ax.set(title=name.removeprefix("cnn__"), xlim=(-0.5, len(values) - 0.5))
axes[0].set_ylabel("Cross-validated accuracy")
options.show(figure)
