"""What feature maps look like before and after ReLU and pooling, and where the evidence lies."""

from collections import defaultdict

import numpy as np
from common import TRAINING, Options, compare, digits
from matplotlib import pyplot as plt

from skdnn import CNNClassifier
from skdnn.inspection import ClassActivationDisplay, FeatureMapDisplay

options = Options.parse(__doc__)
settings: dict = TRAINING | {"head": "gap", "kernel_size": 5, "learning_rate_init": 0.01}

negative, zero = defaultdict(list), defaultdict(list)
for seed in options.seeds:
    data = digits(seed, n_train=500, image_side=16)
    network = CNNClassifier.textbook(
        filters=(8, 32), max_iter=options.epochs(30), random_state=seed, **settings
    )
    data.fit(network)
    display = FeatureMapDisplay.from_estimator(network, data.X_test, channels=[0])
    plt.close(display.figure_)
    for step, maps in display.maps.items():
        negative[step].append(100 * np.mean(maps < 0))
        zero[step].append(100 * np.mean(maps == 0))

figure = plt.figure(figsize=(10.8, 6.4), layout="constrained")
halves = figure.add_gridspec(2, height_ratios=(3, 2))
top, bottom = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
display.plot(top.subplots(3, 9))
axes = bottom.subplots(1, 4, width_ratios=(3, 3, 2, 2))
compare(axes[0], "Negative values (%)", negative)
compare(axes[1], "Zeros (%)", zero)
for index, ax in enumerate(axes[2:]):
    ClassActivationDisplay.from_estimator(
        network, data.X_test, sample_index=index, ax=ax, colorbar=False
    )
print(f"Test error of the network drawn: {data.errors(network)[1]:.1f}%")
options.show(figure)
