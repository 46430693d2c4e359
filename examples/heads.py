"""A fully connected head overfits. Dropout helps, and so does global average pooling (GAP)."""

from collections import defaultdict

import numpy as np
from common import TRAINING, Options, compare, digits, judge, panels

from skdnn import CNNClassifier

options = Options.parse(__doc__)
settings: dict = TRAINING | {"hidden_layer_sizes": 256, "max_iter": options.epochs(100)}
HEADS: dict = {
    "fc": {"head": "fc"},
    "fc + dropout": {"head": "fc", "dropout": 0.5},
    "gap": {"head": "gap"},
}

sizes, training, test = defaultdict(list), defaultdict(list), defaultdict(list)
for seed in options.seeds:
    data = digits(seed, n_train=200, image_side=8)
    for name, head in HEADS.items():
        # Three convolutions, so that each position of the last maps sees most of the digit.
        network = CNNClassifier.textbook(
            filters=16, convs_per_stage=3, random_state=seed, **settings | head
        )
        training_error, test_error = data.errors(data.fit(network))
        sizes[name].append(network.n_parameters_ / 1000)
        training[name].append(training_error)
        test[name].append(test_error)

figure, axes = panels(3)
compare(axes[0], "Parameters (thousands)", sizes)
compare(axes[1], "Training error (%)", training)
compare(axes[2], "Test error (%)", test)
axes[1].set_ylim(axes[2].get_ylim())
judge("The fully connected head overfits", lower=training["fc"], higher=test["fc"])
judge("Dropout lowers its test error", lower=test["fc + dropout"], higher=test["fc"])
judge("GAP lowers the test error", lower=test["gap"], higher=test["fc"])
judge("GAP has under a fifth of the weights", lower=sizes["gap"], higher=np.divide(sizes["fc"], 5))
options.show(figure)
