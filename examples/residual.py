"""A deep plain stack of convolutions trains worse than a shallow one. Skip connections cure it."""

from collections import defaultdict

from common import TRAINING, Options, compare, curves, digits, judge, panels

from skdnn import CNNClassifier
from skdnn.layers import Activation, BatchNorm, Conv, Layer, Residual

options = Options.parse(__doc__)
settings: dict = TRAINING | {"max_iter": options.epochs(10)}

UNIT: list[Layer] = [Conv(8), BatchNorm(), Activation()]
BODY: list[Layer] = [*UNIT, Conv(8), BatchNorm()]
# The two deep networks have the same 21 convolutions.
NETWORKS = {
    "plain, 3": [*UNIT, *BODY, Activation()],
    "plain, 21": UNIT + [*BODY, Activation()] * 10,
    "ResNet, 21": UNIT + [Residual(BODY), Activation()] * 10,
}

losses, training, test = defaultdict(list), defaultdict(list), defaultdict(list)
for seed in options.seeds:
    data = digits(seed, n_train=300, image_side=8)
    for name, layers in NETWORKS.items():
        network = data.fit(CNNClassifier.textbook(layers=layers, random_state=seed, **settings))
        training_error, test_error = data.errors(network)
        losses[name].append(network.loss_curve_)
        training[name].append(training_error)
        test[name].append(test_error)

figure, axes = panels(3)
curves(axes[0], range(1, settings["max_iter"] + 1), losses)
axes[0].set(xlabel="Epoch", ylabel="Training loss", yscale="log")
compare(axes[1], "Training error (%)", training)
compare(axes[2], "Test error (%)", test)
axes[1].set_ylim(axes[2].get_ylim())
shallow, deep, resnet = NETWORKS
final = {name: [curve[-1] for curve in rows] for name, rows in losses.items()}
judge("Depth raises a plain stack's training loss", lower=final[shallow], higher=final[deep])
judge("Skips lower the training loss", lower=final[resnet], higher=final[deep])
judge("Skips lower the test error", lower=test[resnet], higher=test[deep])
judge("The ResNet beats the shallow stack", lower=test[resnet], higher=test[shallow])
options.show(figure)
