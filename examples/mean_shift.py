"""ReLU's outputs have a positive mean. ELU and batch normalisation reduce the shift."""

from collections import defaultdict

import numpy as np
from common import TRAINING, Options, compare, curves, digits, judge, panels

from skdnn import DNNClassifier
from skdnn.inspection import layer_report

options = Options.parse(__doc__)
DEPTH = 6
VARIANTS: dict = {"relu": {}, "elu": {"activation": "elu"}, "relu + norm": {"batch_norm": True}}

means, shifts = defaultdict(list), defaultdict(list)
for name, changes in VARIANTS.items():
    for seed in options.seeds:
        data = digits(seed)
        network = DNNClassifier.textbook(
            hidden_layer_sizes=(64,) * DEPTH, max_iter=options.epochs(20), **TRAINING
        )
        data.fit(network.set_params(random_state=seed, **changes))
        hidden = layer_report(network, data.X_train, data.y_train).layers[:-1]
        means[name].append([layer.activation_mean for layer in hidden])
        shifts[name].append([layer.mean_shift for layer in hidden])

figure, axes = panels(3)
curves(axes[0], range(DEPTH), means, marker=".")
axes[0].set(xlabel="Hidden layer", ylabel="Mean activation")
mean = {name: np.mean(rows, axis=1) for name, rows in means.items()}
shift = {name: np.mean(rows, axis=1) for name, rows in shifts.items()}
compare(axes[1], "Mean activation, over the layers", mean)
compare(axes[2], "Units' means / their variation", shift)
judge("ReLU's mean is positive", lower=0, higher=mean["relu"])
for name in ("elu", "relu + norm"):
    judge(f"{name} lowers the mean", lower=np.abs(mean[name]), higher=mean["relu"])
    judge(f"{name} lowers it beside the variation", lower=shift[name], higher=shift["relu"])
options.show(figure)
