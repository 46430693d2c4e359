"""Cross-entropy learns faster than squared error."""

from collections import defaultdict

import numpy as np
from common import TRAINING, Options, curves, digits, judge, panels, summary

from skdnn import DNNClassifier

options = Options.parse(__doc__)
epochs = options.epochs(30)
STEPS = (0.1, 1.0, 10.0)  # the losses' gradients differ in size, so one step would not be fair
# Plain SGD, since Adam rescales small gradients.
settings: dict = TRAINING | {
    "solver": "sgd",
    "momentum": 0.0,
    "scoring": None,
    "max_iter": epochs,
}

figure, axes = panels(len(STEPS))
mean_errors = defaultdict(list)
print("Test error (%), averaged over the epochs")
for ax, step in zip(axes, STEPS, strict=True):
    errors = defaultdict(list)
    for loss in ("log_loss", "squared_error"):
        for seed in options.seeds:
            data = digits(seed)
            network = DNNClassifier.textbook(
                hidden_layer_sizes=32,
                activation="sigmoid",
                loss=loss,
                random_state=seed,
                **settings,
            )
            network.set_params(learning_rate_init=step)
            network.fit(data.X_train, data.y_train, X_val=data.X_test, y_val=data.y_test)
            errors[loss].append(100 * (1 - np.array(network.validation_scores_)))
        mean_errors[loss].append(np.mean(errors[loss], axis=1))
        print(f"  step {step:<6g}{loss:<16}{summary(mean_errors[loss][-1])}")
    curves(ax, range(1, epochs + 1), errors)
    ax.set(title=f"Step {step:g}", xlabel="Epoch", ylabel="Test error (%)", ylim=(0, 100))

for step, entropy, squared in zip(STEPS, *mean_errors.values(), strict=True):
    judge(f"Cross-entropy is faster at step {step:g}", lower=entropy, higher=squared)
entropy, squared = (min(by_step, key=np.mean) for by_step in mean_errors.values())
judge("It is faster with each at its best step", lower=entropy, higher=squared)
options.show(figure)
