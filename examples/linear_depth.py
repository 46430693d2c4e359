"""With identity activations, depth adds nothing to a linear model: odd digits against even ones."""

from collections import defaultdict

import numpy as np
from common import TRAINING, Options, curves, digits, judge, panels, summary
from sklearn.linear_model import LinearRegression

from skdnn import DNNClassifier

options = Options.parse(__doc__)
DEPTHS = (0, 1, 2, 4)

errors: dict[str, list] = defaultdict(list)
linearity: dict[str, list] = defaultdict(list)
for activation in ("identity", "relu"):
    for seed in options.seeds:
        data = digits(seed)
        data = data._replace(y_train=data.y_train % 2, y_test=data.y_test % 2)
        errors[activation].append([])
        linearity[activation].append([])
        for depth in DEPTHS:
            network = DNNClassifier.textbook(
                hidden_layer_sizes=(32,) * depth,
                activation=activation,
                random_state=seed,
                **TRAINING,
            )
            data.fit(network.set_params(max_iter=options.epochs(150)))
            errors[activation][-1].append(data.errors(network)[1])
            X = data.X_test.astype(float)
            logits = network.decision_function(X)
            linearity[activation][-1].append(LinearRegression().fit(X, logits).score(X, logits))

figure, axes = panels(2)
measures = {"Test error (%)": errors, "R² of a linear fit to the logits": linearity}
for ax, (title, results) in zip(axes, measures.items(), strict=True):
    curves(ax, DEPTHS, results, marker=".")
    ax.set(xlabel="Hidden layers", ylabel=title, xticks=DEPTHS)
    print(f"{title} with {DEPTHS} hidden layers")
    for name, rows in results.items():
        print(f"  {name:<10}" + "".join(f"{summary(x):<20}" for x in np.transpose(rows)))

identity, relu = np.array(errors["identity"]), np.array(errors["relu"])
judge("Identity's logits stay linear", lower=0.999999, higher=np.min(linearity["identity"], axis=1))
judge("Its depth gains under a point", lower=identity[:, 0] - identity[:, -1], higher=1)
judge("ReLU's depth lowers the error", lower=relu[:, -1], higher=relu[:, 0])
options.show(figure)
