"""Checks that seeded fits give the same results, up to rounding, as in a built release.

    python -m tests.compare_release FOLDER_OF_A_BUILT_RELEASE [--count 240]

The folder is a clone after `python setup.py build_ext -i`. One group of cases gives every parameter
a value. In the other, the release fits with its defaults, and the checkout is given the release's
`resolved_params_`. The exit status is 1 if any case raises, or differs by more than TOLERANCES.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from itertools import cycle
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

CHECKOUT = Path(__file__).resolve().parents[1]
# Of an array's largest value, or of one. Training magnifies rounding: in float32, two instruction
# sets of one release can differ by nearly 1e-3.
TOLERANCES = {"float32": 5e-3, "bfloat16": 5e-2}
ESTIMATORS = ("DNNClassifier", "DNNRegressor", "CNNClassifier", "CNNRegressor")
ACTIVATIONS = (
    *("identity", "sigmoid", "logistic", "tanh", "relu", "leaky_relu", "prelu", "rrelu"),
    *("elu", "selu", "gelu", "silu", "maxout"),
)
WEIGHTS = (
    *("coefs_", "intercepts_", "slopes_", "batch_norm_scales_", "batch_norm_offsets_"),
    *("batch_norm_means_", "batch_norm_variances_", "embedding_gains_", "embedding_frequencies_"),
    *("embedding_phases_", "embedding_weights_"),
)
# The rows and a sample's shape, on both sides of the thresholds in the rules behind "auto".
DEFAULT_TABLES = ((60, 5), (520, 4), (200, 50), (1100, 45), (90, 140), (2100, 3))
DEFAULT_MAPS = ((24, 8, 8), (24, 20), (16, 70, 2), (16, 16, 16, 3), (16, 3, 9, 10), (20, 30, 1))


class Draw:
    """Random choices, as plain Python values."""

    def __init__(self, *seed):
        self.rng = np.random.default_rng(seed)

    def __call__(self, *options):
        return options[self.rng.integers(len(options))]

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def chance(self, probability):
        return bool(self.rng.random() < probability)

    def sizes(self, fewest, most, largest):
        return tuple(self.between(2, largest) for _ in range(self.between(fewest, most)))


def draw_training(draw):
    solver = draw("adam", "adam", "sgd", "rmsprop", "adagrad", "lbfgs")
    return {
        "activation": draw(*ACTIVATIONS, "relu", "relu"),
        "negative_slope": draw(0.01, 0.3, -0.1),
        "rrelu_bounds": draw((1 / 8, 1 / 3), (0.0, 0.5)),
        "maxout_pieces": draw(2, 3),
        "penalty": draw("l2", "l1", "elasticnet", None),
        "alpha": draw(0.0, 1e-4, 1e-2),
        "l1_ratio": draw(0.15, 0.7),
        "weight_decay": draw(0.0, 0.0, 0.1),
        "dropout": draw(0.0, 0.1, 0.4),
        "batch_norm": draw(False, True),
        "scaling": draw("standard", "robust", "max_abs", None),
        "solver": solver,
        "learning_rate": draw("constant", "invscaling", "adaptive", "cosine", "one_cycle"),
        "learning_rate_init": draw(3e-4, 2e-3),
        "momentum": draw(0.0, 0.9),
        "nesterovs_momentum": draw(False, True),
        "power_t": draw(0.5, 0.2),
        "beta_1": draw(0.9, 0.5),
        "beta_2": draw(0.999, 0.95),
        "epsilon": draw(1e-8, 1e-5),
        "max_fun": draw(15000, 4),
        "shuffle": draw.chance(0.75),
        "batch_size": draw(7, 16, 32, 100),
        "max_iter": draw.between(2, 6),
        # The largest is never met, so it stops the fit or lowers an adaptive step.
        "tol": draw(None, 1e-4, 1e-4 if solver == "lbfgs" else 10.0),
        "n_iter_no_change": draw(1, 2, 10),
        "early_stopping": draw.chance(0.25),
        "validation_fraction": draw(0.2, 0.3),
        "scoring": draw("loss", "loss", None),
        "warm_start": False,
        "random_state": draw.between(0, 2**31),
        "verbose": 0,
        "n_threads": draw(1, 1, 2),
        "precision": "bfloat16" if draw.chance(0.1) else "float32",
    }


def draw_table(draw):
    """The parameters, X's shape, and how X is held."""
    form = draw("dense", "dense", "dense", "sparse", "gaps")
    params = {
        "hidden_layer_sizes": draw.sizes(0, 3, 40),
        "embedding": None if form == "sparse" else draw(None, "periodic"),
        "missing_values": "impute" if form == "gaps" else "error",
    }
    shape = draw.between(40, 150), draw.between(2, 30)
    if draw.chance(0.2):  # enough work for several shards, and rows for several chunks
        params |= {"hidden_layer_sizes": (draw.between(150, 260), 70), "batch_size": draw(128, 600)}
        shape = 700, draw.between(20, 60)
    return params, shape, form


def draw_maps(draw):
    dims = draw(1, 2, 2)

    def extent(*options):
        return draw(draw(*options), tuple(draw(*options) for _ in range(dims)))

    params = {
        "filters": draw.sizes(1, 2, 20),
        "kernel_size": extent(1, 2, 3, 3, 5),
        "strides": extent(1, 1, 2),
        "dilation": extent(1, 1, 2),
        "padding": "same",
        "convs_per_stage": draw(1, 1, 2),
        "mlpconv_layers": draw(0, 0, 1),
        "pooling": draw("max", "max", "average", "sum", "l2", None),
        "pool_size": extent(2, 3),
        "pool_stride": draw(None, extent(1, 2)),
        "head": draw("fc", "gap"),
        "hidden_layer_sizes": draw.sizes(0, 2, 24),
        "input_shape": None,
        "conv_dims": dims,
        "data_format": draw("channels_last", "channels_first"),
        "random_shift": draw(0, 0, 1, 2),
        "random_flip": draw.chance(0.3),
    }
    sides = [draw.between(10, 14 if dims == 2 else 40) for _ in range(dims)]
    if dims == 2 and draw.chance(0.3):  # wide enough for Winograd's transform, and several shards
        params |= {"filters": (draw.between(16, 36),), "kernel_size": draw(3, 3, 4, 5)}
        params |= {"convs_per_stage": 2, "strides": 1, "dilation": 1, "batch_size": 32}
        sides = [draw(8, 11), draw(12, 16)]
    elif draw.chance(0.3):  # one convolution, so that the maps cannot shrink to nothing
        params |= {"padding": "valid", "filters": params["filters"][:1], "convs_per_stage": 1}
    channels = [draw(1, 2, 3)]
    sample = channels + sides if params["data_format"] == "channels_first" else sides + channels
    if draw.chance(0.2):
        params["input_shape"], sample = tuple(sample), [int(np.prod(sample))]
    return params, (draw.between(40, 70), *sample), draw("dense", "dense", "bytes")


def draw_samples(draw, shape, form):
    """Every column varies, also within any part that a split or a stream takes."""
    X = draw.rng.normal(0.3, 1, shape).astype(draw(np.float32, np.float64))
    if form == "bytes":
        return draw.rng.integers(256, size=shape, dtype=np.uint8)
    if form == "sparse":
        return csr_matrix(X * (np.indices(shape).sum(axis=0) % 3 == 0))
    if form == "gaps":
        X[:, ::2][draw.rng.random(X[:, ::2].shape) < 0.15] = np.nan
    return X


def draw_targets(draw, name, n_rows):
    if name.endswith("Regressor"):
        return draw.rng.gamma(2, size=draw((n_rows,), (n_rows,), (n_rows, 3)))
    if draw.chance(0.2):
        return draw.rng.integers(2, size=(n_rows, 3))
    return draw.rng.permutation(n_rows) % draw(2, 3, 5)


def explicit_case(seed, index):
    draw, name = Draw(seed, 0, index), ESTIMATORS[index % 4]
    layers, shape, form = (draw_table if name.startswith("DNN") else draw_maps)(draw)
    params = draw_training(draw) | layers
    X, y = draw_samples(draw, shape, form), draw_targets(draw, name, shape[0])
    calls = draw(*[("fit",)] * 3, ("fit", "fit"), ("partial_fit",) * 3, ("partial_fit", "fit"))

    if form == "bytes":
        params["scaling"] = params["scaling"] or "max_abs"
    if params["solver"] == "lbfgs":  # it needs a smooth objective, and all the rows at once
        params["precision"] = "float32"  # or rounding steers the line search
        smooth = {"penalty": draw("l2", None), "weight_decay": 0.0, "dropout": 0.0}
        smooth |= {"random_shift": 0, "random_flip": False}
        params |= {key: value for key, value in smooth.items() if key in params}
        params["activation"] = params["activation"].replace("rrelu", "relu")
        calls = ("fit",) * min(2, len(calls))
    params["warm_start"] = len(calls) > 1
    if name.endswith("Regressor"):
        params["loss"] = draw("squared_error", "huber", "poisson")
    else:
        class_weights = [None, None, {0: 2.5}] + ["balanced"] * ("partial_fit" not in calls)
        params["loss"] = draw("log_loss", "log_loss", "squared_error")
        params["label_smoothing"] = draw(0.0, 0.1)
        params["class_weight"] = draw(*class_weights) if y.ndim == 1 else None

    case = {"index": index, "estimator": name, "params": params, "X": X, "y": y, "calls": calls}
    if draw.chance(0.35):
        case["sample_weight"] = draw.rng.uniform(0.2, 3, len(y)) * (draw.rng.random(len(y)) > 0.1)
    if draw.chance(0.15):
        case["validation"] = {"X_val": X[::4], "y_val": y[::4]}
    return case


def default_cases(seed, count):
    tables, maps = (cycle(np.repeat(range(6), 2)) for _ in range(2))
    for index in range(count):
        draw, name = Draw(seed, 1, index), ESTIMATORS[index % 4]
        is_table = name.startswith("DNN")
        shape = DEFAULT_TABLES[next(tables)] if is_table else DEFAULT_MAPS[next(maps)]
        X = draw_samples(draw, shape, "sparse" if shape == (200, 50) else "dense")
        case = {"index": index, "estimator": name, "params": {"random_state": index}}
        yield case | {"X": X, "y": draw_targets(draw, name, shape[0]), "calls": ("fit",)}


def fit(estimator, case):
    X, y, weights = case["X"], case["y"], case.get("sample_weight")
    is_multiclass = case["estimator"].endswith("Classifier") and y.ndim == 1
    classes = {"classes": np.unique(y)} if is_multiclass else {}
    for number, call in enumerate(case["calls"]):
        if call == "fit":
            estimator.fit(X, y, weights, **case.get("validation", {}))
        else:
            rows = slice(number % 2, None, 2)
            part = None if weights is None else weights[rows]
            estimator.partial_fit(X[rows], y[rows], sample_weight=part, **classes)
    arrays = {
        "loss_curve_": np.array(estimator.loss_curve_),
        "validation_scores_": np.array(estimator.validation_scores_ or []),
        "predict": estimator.predict(X),
    }
    if hasattr(estimator, "predict_proba"):
        arrays["predict_proba"] = estimator.predict_proba(X)
    for name in WEIGHTS:
        value = getattr(estimator, name, [])
        for index, array in enumerate(value if isinstance(value, list) else [value]):
            arrays[f"{name}[{index}]"] = np.array(array)
    return {"arrays": arrays, "resolved": dict(estimator.resolved_params_)}


def serve(folder, path):
    """In the subprocess: replace the file's cases by their results."""
    sys.path.insert(0, folder)
    import skdnn

    # An installed copy would otherwise stand in unnoticed, and agree with itself.
    if Path(skdnn.__file__).parents[1] != Path(folder):
        raise SystemExit(f"{folder} holds no skdnn; found {skdnn.__file__}.")
    warnings.simplefilter("ignore")
    results = []
    for case in pickle.loads(Path(path).read_bytes()):
        try:
            results.append(fit(getattr(skdnn, case["estimator"])(**case["params"]), case))
        except Exception as error:
            results.append({"error": f"{type(error).__name__}: {error}"})
    Path(path).write_bytes(pickle.dumps(results))


def fit_under(folder, cases):
    code = "import runpy, sys; runpy.run_path(sys.argv[1])['serve'](*sys.argv[2:])"
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "exchange.pickle")
        path.write_bytes(pickle.dumps(cases))
        command = [sys.executable, "-c", code, Path(__file__).resolve(), folder, path]
        # BLAS's threads could change the order of L-BFGS's sums.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        if subprocess.run(command, cwd=scratch, env=environment).returncode:
            raise SystemExit(f"The fits under {folder} did not finish.")
        return pickle.loads(path.read_bytes())


def differences(release, checkout, tolerance):
    if "error" in release or "error" in checkout:
        sides = {"release": release, "checkout": checkout}
        return [f"the {side} raised {x['error']}" for side, x in sides.items() if "error" in x]
    found = []
    for name in release["arrays"] | checkout["arrays"]:
        old, new = release["arrays"].get(name), checkout["arrays"].get(name)
        if old is None or new is None:
            found.append(f"{name} is only in the {'checkout' if old is None else 'release'}")
        elif (old.dtype, old.shape) != (new.dtype, new.shape):
            found.append(f"{name} was {old.dtype} {old.shape} and is {new.dtype} {new.shape}")
        elif old.tobytes() != new.tobytes():
            gap = np.abs(old.astype(float) - new).max() / max(1, np.abs(old).max())
            if not gap < tolerance:
                found.append(f"{name} by {gap:.1e}")
    return found


def report(title, cases, release, checkout):
    """Print the cases that differ, and return how many do."""
    n_different = 0
    for case, old, new in zip(cases, release, checkout, strict=True):
        if found := differences(old, new, TOLERANCES[case["params"].get("precision", "float32")]):
            n_different += 1
            X, extras = case["X"], sorted(case.keys() & {"sample_weight", "validation"})
            print(f"{title} {case['index']}: {case['estimator']}(**{case['params']})")
            print(f"  X {type(X).__name__} {X.dtype} {X.shape}, y {case['y'].shape}", end="; ")
            print(", ".join([*case["calls"], *extras]))
            print(f"  differs: {'; '.join(found)}")
    return n_different


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "release", type=lambda x: Path(x).resolve(), help="a built release's folder"
    )
    parser.add_argument(
        "--count", type=int, default=240, help="explicit cases; defaults get a tenth"
    )
    parser.add_argument("--seed", type=int, default=0, help="draw other cases")
    options = parser.parse_args()
    if options.release == CHECKOUT:
        parser.error("that is this checkout, which always agrees with itself")
    if options.count < 1:
        parser.error("--count must be at least 1")

    explicit = [explicit_case(options.seed, index) for index in range(options.count)]
    defaults = list(default_cases(options.seed, max(1, options.count // 10)))
    release = fit_under(options.release, explicit + defaults)
    for case, result in zip(defaults, release[options.count :], strict=True):
        case["params"] |= result.get("resolved", {})
    checkout = fit_under(CHECKOUT, explicit + defaults)

    groups = {
        "Explicit": (explicit, release[: options.count], checkout[: options.count]),
        "Defaults": (defaults, release[options.count :], checkout[options.count :]),
    }
    n_different = {title: report(title, *group) for title, group in groups.items()}
    for title, (cases, *results) in groups.items():
        n_equal = sum(not differences(old, new, 0) for old, new in zip(*results, strict=True))
        n_close = len(cases) - n_different[title]
        print(f"{title}: {n_close} of {len(cases)} agree, {n_equal} of them bit for bit.")
    return int(any(n_different.values()))


if __name__ == "__main__":
    sys.exit(main())
