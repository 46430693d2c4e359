"""Find out why a network does not learn, from its training curve and its layer report."""

from common import TRAINING, Options, digits
from matplotlib import pyplot as plt

from skdnn import DNNClassifier
from skdnn.inspection import LayerReportDisplay, TrainingCurveDisplay

options = Options.parse(__doc__)
data = digits(seed=0)
figure = plt.figure(figsize=(10.8, 5.6), layout="constrained")
curve_ax, *report_axes = figure.subplot_mosaic("AAAAA;BCDEF").values()

for step in (0.003, 0.1):
    network = DNNClassifier.textbook(
        hidden_layer_sizes=(64, 64, 64), max_iter=options.epochs(20), **TRAINING
    )
    network.set_params(learning_rate_init=step, scoring="loss", random_state=0)
    network.fit(data.X_train, data.y_train, X_val=data.X_test, y_val=data.y_test)
    name = f"step {step}"
    TrainingCurveDisplay.from_estimator(network, name=name, ax=curve_ax)
    display = LayerReportDisplay.from_estimator(
        network, data.X_train, data.y_train, name=name, ax=report_axes
    )
    print(f"With {name}:\n{display.report}\n")
curve_ax.legend(loc="upper center", ncols=4)
options.show(figure)
