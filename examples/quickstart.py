"""Search over activations for both classifiers, on the handwritten digits."""

import argparse

from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from skdnn import CNNClassifier, DNNClassifier

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="only check that it runs")
epochs = 1 if parser.parse_args().quick else 15

digits = load_digits()
grid = {"activation": ["sigmoid", "tanh", "relu", "gelu"]}
folds = StratifiedKFold(3, shuffle=True, random_state=0)

for network, X in [
    (DNNClassifier(max_iter=epochs, random_state=0), digits.data),  # rows of 64
    (CNNClassifier(max_iter=epochs, random_state=0), digits.images),  # 8 by 8
]:
    search = GridSearchCV(network, grid, cv=folds).fit(X, digits.target)
    print(f"{type(network).__name__}: accuracy in three-fold cross-validation")
    for name, score in zip(grid["activation"], search.cv_results_["mean_test_score"], strict=True):
        print(f"  {name:<8} {score:.3f}{'  best' * (name == search.best_params_['activation'])}")
