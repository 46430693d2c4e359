"""In a deep sigmoid network, gradients shrink toward the input. With ReLU they do not."""

import numpy as np
from common import TRAINING, Options, compare, curves, digits, judge, panels

from skdnn import DNNClassifier
from skdnn.inspection import layer_report

options = Options.parse(__doc__)
DEPTH = 10
# Plain SGD, since Adam rescales small gradients.
settings: dict = TRAINING | {"solver": "sgd", "momentum": 0.0, "learning_rate_init": 0.02}
settings["max_iter"] = options.epochs(20)

norms: dict[str, list[list[float]]] = {"sigmoid": [], "relu": []}
errors: dict[str, list[float]] = {name: [] for name in norms}
for activation in norms:
    for seed in options.seeds:
        data = digits(seed)
        network = data.fit(
            DNNClassifier.textbook(
                hidden_layer_sizes=(64,) * DEPTH,
                activation=activation,
                random_state=seed,
                **settings,
            )
        )
        report = layer_report(network, data.X_train, data.y_train)
        norms[activation].append([layer.gradient_norm for layer in report.layers[:-1]])
        errors[activation].append(data.errors(network)[1])
    print(f"{activation}, last seed:\n{report}\n")

figure, axes = panels(3)
curves(axes[0], range(DEPTH), norms, marker=".")
axes[0].set(xlabel="Hidden layer", ylabel="Gradient norm", yscale="log")
ratios = {name: np.array(rows)[:, 0] / np.array(rows)[:, -1] for name, rows in norms.items()}
compare(axes[1], "First hidden layer's gradient / last one's", ratios)
axes[1].set_yscale("log")
compare(axes[2], "Test error (%)", errors)
judge("Sigmoid's shrink over 100 times", lower=np.log10(ratios["sigmoid"]), higher=-2)
judge("ReLU's keep over half their size", lower=0.5, higher=ratios["relu"])
options.show(figure)
