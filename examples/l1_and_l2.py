"""L1 gives sparse weights and L2 small ones. Raising alpha turns overfitting to underfitting."""

import numpy as np
from common import TRAINING, Options, curves, digits, judge, panels

from skdnn import DNNClassifier

options = Options.parse(__doc__)
ALPHAS = (1e-6, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3)
PENALTIES = ("l1", "l2")
MEASURES = ("zero weights (%)", "weight norm", "training error", "test error")

results = np.empty((len(PENALTIES), len(options.seeds), len(ALPHAS), len(MEASURES)))
for seed in options.seeds:
    data = digits(seed, n_train=200)
    for p, a in np.ndindex(len(PENALTIES), len(ALPHAS)):
        network = DNNClassifier.textbook(
            hidden_layer_sizes=64, max_iter=options.epochs(200), random_state=seed, **TRAINING
        )
        data.fit(network.set_params(penalty=PENALTIES[p], alpha=ALPHAS[a]))
        first, last = network.coefs_
        # A pixel that is always blank has zero weights under any penalty.
        weights = np.append(first[data.X_train.any(axis=0)], last)
        sizes = 100 * np.mean(weights == 0), np.linalg.norm(weights)
        results[p, seed, a] = *sizes, *data.errors(network)

print(f"{'':<12}" + "".join(f"{name:>18}" for name in MEASURES))
for p, a in np.ndindex(len(PENALTIES), len(ALPHAS)):
    means = results[p, :, a].mean(axis=0)
    print(f"{PENALTIES[p]} {ALPHAS[a]:<9g}" + "".join(f"{mean:18.1f}" for mean in means))

zeros, norms, training, test = (
    dict(zip(PENALTIES, measure, strict=True)) for measure in np.moveaxis(results, -1, 0)
)
figure, axes = panels(3)
for ax, title, measure in zip(axes, MEASURES, (zeros, norms, test), strict=False):
    curves(ax, ALPHAS, measure, marker=".")
    ax.set(xlabel="alpha", xscale="log", ylabel=title.capitalize())
axes[2].set_prop_cycle(None)
curves(axes[2], ALPHAS, {f"{name}, training": x for name, x in training.items()}, linestyle="--")
axes[2].set(ylabel="Test and training error (%)", ylim=(-1, 30))

middle = ALPHAS.index(1e-3)
judge("L1 is sparser than L2", lower=zeros["l2"][:, middle], higher=zeros["l1"][:, middle])
judge("L2 shrinks the weights", lower=norms["l2"][:, middle], higher=norms["l2"][:, 0])
for name in PENALTIES:
    judge(f"A weak {name} overfits", lower=training[name][:, 0], higher=test[name][:, 0])
    judge(f"A strong {name} underfits", lower=test[name][:, 0], higher=training[name][:, -1])
    judge(f"{name} at 0.001 beats a weak one", lower=test[name][:, middle], higher=test[name][:, 0])
options.show(figure)
