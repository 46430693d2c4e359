"""PReLU overfits small data more readily than RReLU."""

from collections import defaultdict

import numpy as np
from common import TRAINING, Options, compare, curves, digits, judge, panels

from skdnn import DNNClassifier

options = Options.parse(__doc__)
epochs = options.epochs(150)

training, test, errors = defaultdict(list), defaultdict(list), defaultdict(list)
for activation in ("relu", "prelu", "rrelu"):
    for seed in options.seeds:
        data = digits(seed, n_train=150)
        network = DNNClassifier.textbook(
            hidden_layer_sizes=(64, 64, 64), activation=activation, max_iter=epochs, **TRAINING
        )
        network.set_params(scoring="loss", random_state=seed)
        # A textbook network never stops early, so these rows are only watched.
        network.fit(data.X_train, data.y_train, X_val=data.X_test, y_val=data.y_test)
        training[activation].append(network.loss_curve_)
        test[activation].append(np.negative(network.validation_scores_))
        errors[activation].append(data.errors(network)[1])

figure, axes = panels(4)
curves(axes[0], range(1, epochs + 1), training)
axes[0].set(xlabel="Epoch", ylabel="Training loss", yscale="log")
curves(axes[1], range(1, epochs + 1), test)
axes[1].set(xlabel="Epoch", ylabel="Test loss", ylim=(0, 1))
gaps = {name: np.subtract(test[name], training[name])[:, -1] for name in test}
compare(axes[2], "Test loss - training loss", gaps)
compare(axes[3], "Test error (%)", errors)
judge("PReLU's gap is wider than RReLU's", lower=gaps["rrelu"], higher=gaps["prelu"])
judge("PReLU's test error is higher", lower=errors["rrelu"], higher=errors["prelu"])
options.show(figure)
