"""ReLU learns faster than sigmoid and is sparse, but a large step kills its units for good."""

from collections import defaultdict

import numpy as np
from common import TRAINING, Options, compare, curves, digits, judge
from matplotlib import pyplot as plt

from skdnn import DNNClassifier

options = Options.parse(__doc__)
epochs = options.epochs(60)
figure, axes = plt.subplots(2, 3, figsize=(10.8, 6), layout="constrained")

losses, zeros, gaps = defaultdict(list), defaultdict(list), defaultdict(list)
for activation in ("relu", "sigmoid"):
    for seed in options.seeds:
        data = digits(seed)
        network = DNNClassifier.textbook(
            hidden_layer_sizes=(64, 64), activation=activation, max_iter=epochs, **TRAINING
        )
        data.fit(network.set_params(random_state=seed))
        losses[activation].append(network.loss_curve_)
        zeros[activation].append(100 * np.mean(network.transform(data.X_test) == 0))
        gaps[activation].append(np.diff(data.errors(network))[0])
curves(axes[0, 0], range(1, epochs + 1), losses)
axes[0, 0].set(xlabel="Epoch", ylabel="Training loss", yscale="log")
compare(axes[0, 1], "Zeros in the last hidden layer (%)", zeros)
compare(axes[0, 2], "Test error - training error (points)", gaps)

# Three epochs at a step that is far too large, and then time to recover at a sound one.
frozen, errors, recoveries = defaultdict(list), defaultdict(list), defaultdict(list)
for activation in ("relu", "leaky_relu", "prelu", "rrelu"):
    for seed in options.seeds:
        data = digits(seed)
        network = DNNClassifier.textbook(
            hidden_layer_sizes=(64, 64), activation=activation, warm_start=True, **TRAINING
        )
        data.fit(network.set_params(random_state=seed, learning_rate_init=0.3, max_iter=3))
        data.fit(network.set_params(learning_rate_init=0.003, max_iter=epochs - 1))
        before = network.coefs_[0].copy()
        data.fit(network.set_params(max_iter=1))
        frozen[activation].append(100 * np.mean((network.coefs_[0] == before).all(axis=0)))
        errors[activation].append(data.errors(network)[1])
        recoveries[activation].append(network.loss_curve_[3:])
curves(axes[1, 0], range(1, epochs + 1), recoveries)
axes[1, 0].set(xlabel="Epochs after the large steps", ylabel="Training loss", yscale="log")
compare(axes[1, 1], "First-layer units that no longer learn (%)", frozen)
compare(axes[1, 2], "Test error after recovery (%)", errors)

early = {name: np.array(rows)[:, min(9, epochs - 1)] for name, rows in losses.items()}
print("Loss in epoch 10:", ", ".join(f"{name} {x.mean():.3f}" for name, x in early.items()))
judge("ReLU converges faster", lower=early["relu"], higher=early["sigmoid"])
judge("ReLU is sparser", lower=zeros["sigmoid"], higher=zeros["relu"])
judge("ReLU overfits less", lower=gaps["relu"], higher=gaps["sigmoid"])
for name in ("leaky_relu", "prelu", "rrelu"):
    judge(f"{name} keeps more units learning", lower=frozen[name], higher=frozen["relu"])
options.show(figure)
