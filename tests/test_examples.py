"""Runs every example, and holds those that the gallery reports on to its findings."""

import gzip
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from tests.estimators.common import skip_clusters_under_wine
from tests.images.dinov2 import write_dinov2

EXAMPLES = Path(__file__).parents[1] / "examples"
TESTED_APART = {"common", "dask_cluster", "fashion_mnist", "photos", "quickstart", "risk"}
WITH_PICTURES = sorted({path.stem for path in EXAMPLES.glob("*.py")} - TESTED_APART)

# Each example's claims, in order. One that the gallery does not confirm may come to hold.
HOLDS = {"holds"}
NOT_REFUTED = HOLDS | {"NOT SHOWN"}
ANY = NOT_REFUTED | {"DOES NOT HOLD"}
VERDICTS = {
    "cross_entropy": [
        ("Cross-entropy is faster at step 0.1", HOLDS),
        ("Cross-entropy is faster at step 1", HOLDS),
        ("Cross-entropy is faster at step 10", ANY),
        ("It is faster with each at its best step", HOLDS),
    ],
    "heads": [
        ("The fully connected head overfits", HOLDS),
        ("Dropout lowers its test error", NOT_REFUTED),
        ("GAP lowers the test error", ANY),
        ("GAP has under a fifth of the weights", HOLDS),
    ],
    "l1_and_l2": [
        ("L1 is sparser than L2", HOLDS),
        ("L2 shrinks the weights", HOLDS),
        ("A weak l1 overfits", HOLDS),
        ("A strong l1 underfits", HOLDS),
        ("l1 at 0.001 beats a weak one", NOT_REFUTED),
        ("A weak l2 overfits", HOLDS),
        ("A strong l2 underfits", HOLDS),
        ("l2 at 0.001 beats a weak one", NOT_REFUTED),
    ],
    "linear_depth": [
        ("Identity's logits stay linear", HOLDS),
        ("Its depth gains under a point", HOLDS),
        ("ReLU's depth lowers the error", HOLDS),
    ],
    "mean_shift": [
        ("ReLU's mean is positive", HOLDS),
        ("elu lowers the mean", HOLDS),
        ("elu lowers it beside the variation", HOLDS),
        ("relu + norm lowers the mean", HOLDS),
        ("relu + norm lowers it beside the variation", HOLDS),
    ],
    "messy_table": [
        ("It covers over 75%", HOLDS),
        ("It covers under 85%", ANY),
        ("It is narrower than with no model", HOLDS),
        ("It is wider for the post", HOLDS),
    ],
    "pooling": [
        ("Lower with max pooling", HOLDS),  # parameters
        ("Lower with average pooling", HOLDS),
        ("Lower with max pooling", NOT_REFUTED),  # overfitting
        ("Lower with average pooling", NOT_REFUTED),
        ("Lower with max pooling", HOLDS),  # changes under a shift
        ("Lower with average pooling", NOT_REFUTED),
        ("Lower with max pooling", NOT_REFUTED),  # changes under a turn
        ("Lower with average pooling", NOT_REFUTED),
    ],
    "prelu_and_rrelu": [
        ("PReLU's gap is wider than RReLU's", NOT_REFUTED),
        ("PReLU's test error is higher", NOT_REFUTED),
    ],
    "rectifiers": [
        ("ReLU converges faster", HOLDS),
        ("ReLU is sparser", HOLDS),
        ("ReLU overfits less", HOLDS),
        ("leaky_relu keeps more units learning", HOLDS),
        ("prelu keeps more units learning", HOLDS),
        ("rrelu keeps more units learning", HOLDS),
    ],
    "residual": [
        ("Depth raises a plain stack's training loss", HOLDS),
        ("Skips lower the training loss", HOLDS),
        ("Skips lower the test error", HOLDS),
        ("The ResNet beats the shallow stack", NOT_REFUTED),
    ],
    "vanishing_gradients": [
        ("Sigmoid's shrink over 100 times", HOLDS),
        ("ReLU's keep over half their size", HOLDS),
    ],
}
# Bounds on the figure that follows a pattern, where no firm verdict would show a failure to learn.
FIGURES = {
    "diagnosis": [(r"No faults found.*With step 0.1:.*Dead units in .*? up to", 90, 100)],
    "feature_maps": [
        (r"Negative values.*?convolution", 35, 47),
        (r"Zeros.*?pooling", 24, 35),
        (r"network drawn:", 0, 7),
    ],
    "grid_search": [(r"Accuracy:", 0.975, 1), (r"cross-validation,", 0.975, 1)],
    "heads": [
        (r"Test error.*?fc", 0, 6),
        (r"Test error.*?dropout", 0, 5),
        (r"Test error.*?gap", 0, 9),
    ],
    "l1_and_l2": [(r"l2 0.001", 0, 0)],
    "messy_table": [(r"inside.*?all", 77, 89), (r"Width.*?all", 0, 18), (r"Imp.*?parcel", 0, 0)],
    "prelu_and_rrelu": [(r"Test error.*?prelu", 0, 10), (r"Test error.*?rrelu", 0, 10)],
    "residual": [(r"Test error.*?ResNet, 21", 0, 6)],
}


@pytest.fixture
def run(monkeypatch, capsys):
    """In this process, since importing the libraries takes longer than most examples do."""

    def run(name, *arguments, quick=True):
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [name, *["--quick"] * quick, *map(str, arguments)])
        # On a busy machine, BLAS's waiting threads make small fits several times slower.
        with threadpool_limits(1):
            runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.fixture
def plt():
    plt = pytest.importorskip("matplotlib.pyplot")
    plt.switch_backend("agg")
    yield plt
    plt.close("all")


@pytest.mark.parametrize("name", WITH_PICTURES)
def test_prints_the_gallerys_findings_and_draws_them(name, run, plt, monkeypatch):
    shown = []
    monkeypatch.setattr(plt, "show", lambda: shown.append(plt.gcf()))
    output = run(name, quick=False)  # two epochs on two seeds would show nothing
    assert name in VERDICTS | FIGURES
    found = re.findall(r"^ *(.+?): (holds|DOES NOT HOLD|NOT SHOWN)", output, re.MULTILINE)
    for (claim, verdict), (expected, allowed) in zip(found, VERDICTS.get(name, []), strict=True):
        assert claim == expected and verdict in allowed, output
    for pattern, low, high in FIGURES.get(name, []):
        figure = re.search(pattern + r" +([\d.]+)", output, re.DOTALL)
        assert figure and low <= float(figure[1]) <= high, output
    assert re.search(r"\d\.\d", output) and not re.search(r"\bnan\b", output)
    assert sum(ax.has_data() for ax in shown[0].axes) >= 2
    assert f"examples/{name}.py" in (EXAMPLES.parent / "docs/gallery.md").read_text("utf-8")


@pytest.mark.parametrize("name", ["grid_search", "rectifiers"])
def test_a_quick_run_saves_the_picture(name, run, plt, tmp_path):
    run(name, "--save", tmp_path / "picture.png")
    assert plt.imread(tmp_path / "picture.png").std() > 0


@pytest.mark.parametrize(
    ("higher", "verdict"),
    [([2, 2.1, 1.9], "holds"), ([0, 0.1, -0.1], "DOES NOT HOLD"), ([0, 1, 3], "NOT SHOWN")],
)
def test_verdicts_follow_the_figures(higher, verdict, plt, monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)
    pytest.importorskip("common").judge("Claim", lower=[1, 1, 1], higher=higher)
    assert capsys.readouterr().out.startswith(f"Claim: {verdict}")


def test_quickstart_needs_no_matplotlib(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    best = re.findall(r"(\d\.\d+)  best", run("quickstart"))
    assert len(best) == 2 and min(map(float, best)) > 0.3


def test_fashion_mnist_from_a_folder(run, tmp_path):
    with pytest.raises(SystemExit, match="train-images-idx3-ubyte"):
        run("fashion_mnist", tmp_path)
    labels = np.arange(400, dtype=np.uint8) % 2
    images = np.random.default_rng(0).integers(50, size=(400, 8, 8), dtype=np.uint8)
    images[labels == 1, :4] += 200
    for kind, array in (("images-idx3", images), ("labels-idx1", labels)):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (tmp_path / f"train-{kind}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))
        (tmp_path / f"t10k-{kind}-ubyte").write_bytes(header + array.tobytes())
    scores = re.findall(r"test accuracy (\S+)", run("fashion_mnist", tmp_path))
    assert len(scores) == 2 and min(map(float, scores)) > 0.9


def test_fashion_mnist_falls_back_on_openml(run, monkeypatch):
    rows = np.broadcast_to(np.uint8(0), (60_010, 784)), np.resize(["0", "1"], 60_010).astype(object)
    monkeypatch.setattr("sklearn.datasets.fetch_openml", lambda *args, **kwargs: rows)
    assert run("fashion_mnist").count("test accuracy 0.5000") == 2


def test_photos_from_a_folder(run, plt, tmp_path):
    with pytest.raises(SystemExit, match="no subfolder with images"):
        run("photos", tmp_path)
    rng = np.random.default_rng(0)
    for channel, name in enumerate(["red", "green"]):
        (tmp_path / name).mkdir()
        (tmp_path / name / "notes.txt").write_text("Not a photo.")
        for number in range(60):
            pixels = rng.uniform(0, 0.4, (20 + number, 50, 3)) + 0.6 * np.eye(3)[channel]
            plt.imsave(tmp_path / name / f"{number}.{('png', 'JPG')[number % 2]}", pixels)
    options = "--model", write_dinov2(tmp_path), "--size", 16, "--save", tmp_path / "seen.png"
    output = run("photos", tmp_path, *options, quick=False)
    assert float(re.search(r"30 photos of 2 classes: (\S+)", output)[1]) > 0.9
    assert float(re.search(r"beside other columns: (\S+)", output)[1]) > 0.9
    titles = np.reshape([ax.get_title() for ax in plt.gcf().axes], (4, 5))
    assert (titles == titles[:, :1]).all()
    assert plt.imread(tmp_path / "seen.png").std() > 0


def test_risk_from_a_csv_file(run, plt, tmp_path):
    pytest.importorskip("onnxruntime")
    output = run("risk", "--save", tmp_path / "reasons.png")

    def figures(pattern):
        return [float(x) for x in re.search(pattern, output).groups()]

    assert figures(r"new customers: (\S+)")[0] > 0.08
    predicted, made = figures(r"(\d+) predicted, (\d+) made")
    assert predicted == pytest.approx(made, rel=0.15)
    assert figures(r"another point: (\d+)") == [0]
    mean, most = figures(r"(\S+) on average, (\S+) at the most")
    reasons = [float(x) for x in re.findall(r"^  ([+-]\S+)  \w+ = ", output, re.MULTILINE)]
    assert len(reasons) == 5 and mean + sum(reasons) == pytest.approx(most, abs=0.004)
    assert figures(r"ONNX and predict: (\S+)")[0] < 1e-4
    assert plt.imread(tmp_path / "reasons.png").std() > 0


def test_dask_cluster(run):
    pytest.importorskip("dask_ml")
    skip_clusters_under_wine()
    scores = re.findall(r"(?:Search|Bagging|Stream): +(\d\.\d+)", run("dask_cluster"))
    assert len(scores) == 3 and min(map(float, scores)) > 0.93
