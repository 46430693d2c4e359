"""Under a fully connected head, pooling saves weights, overfits less and steadies predictions."""

from collections import defaultdict

import numpy as np
from common import TRAINING, Options, compare, digits, judge, panels
from scipy.ndimage import rotate, shift

from skdnn import CNNClassifier

options = Options.parse(__doc__)
settings: dict = TRAINING | {
    "head": "fc",
    "hidden_layer_sizes": 32,
    "max_iter": options.epochs(30),
}
POOLINGS = {"none": None, "max": "max", "average": "average"}

sizes, gaps = defaultdict(list), defaultdict(list)
shifted: dict[str, list] = defaultdict(list)
turned: dict[str, list] = defaultdict(list)
for seed in options.seeds:
    data = digits(seed, n_train=300, image_side=16)
    X = data.X_test[:500]
    shifts = [shift(X, (0, *step), order=0) for step in ((0, 1), (0, -1), (1, 0), (-1, 0))]
    turns = [rotate(X, angle, (1, 2), reshape=False, order=1) for angle in (-10, 10)]
    for name, pooling in POOLINGS.items():
        network = data.fit(
            CNNClassifier.textbook(filters=(8, 16), pooling=pooling, random_state=seed, **settings)
        )
        sizes[name].append(network.n_parameters_ / 1000)
        gaps[name].append(np.diff(data.errors(network))[0])
        for changed, versions in ((shifted, shifts), (turned, turns)):
            predictions = np.array([network.predict(version) for version in versions])
            changed[name].append(100 * np.mean(predictions != network.predict(X)))

figure, axes = panels(4)
measures = {
    "Parameters (thousands)": sizes,
    "Test error - training error (points)": gaps,
    "Changed by a one-pixel shift (%)": shifted,
    "Changed by a 10° turn (%)": turned,
}
for ax, (title, results) in zip(axes, measures.items(), strict=True):
    compare(ax, title, results)
    for name in ("max", "average"):
        judge(f"  Lower with {name} pooling", lower=results[name], higher=results["none"])
options.show(figure)
