"""Checks that an installed build learns, on each instruction set that the processor has."""

from sklearn.datasets import load_digits

from skdnn import CNNClassifier, DNNClassifier
from skdnn._engine import machine

X, y = load_digits(return_X_y=True)
settings = {"n_networks": 1, "batch_size": 32, "max_iter": 10, "random_state": 0}
for name in machine.supported_names():
    machine.active = machine.InstructionSet(name)
    for classifier in (
        DNNClassifier(32, "gelu", embedding="periodic", **settings),
        CNNClassifier((16, 16), hidden_layer_sizes=32, input_shape=(8, 8), n_threads=2, **settings),
    ):
        accuracy = classifier.fit(X[::4], y[::4]).score(X[1::4], y[1::4])
        print(f"{name}: {type(classifier).__name__} scores {accuracy:.3f}")
        if accuracy < 0.85:
            raise SystemExit("That is too low.")
