"""Runs every example at its reduced size."""

import gzip
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
WITHOUT_PICTURES = {"common", "dask_cluster", "fashion_mnist", "quickstart"}
WITH_PICTURES = sorted({path.stem for path in EXAMPLES.glob("*.py")} - WITHOUT_PICTURES)


@pytest.fixture
def run(monkeypatch, capsys):
    """In this process, since importing the libraries takes longer than most examples do."""

    def run(name, *arguments):
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [name, "--quick", *map(str, arguments)])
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
def test_prints_figures_and_draws_them(name, run, plt, monkeypatch):
    shown = []
    monkeypatch.setattr(plt, "show", lambda: shown.append(plt.gcf()))
    output = run(name)
    assert re.search(r"\d\.\d", output) and not re.search(r"\bnan\b", output)
    assert sum(ax.has_data() for ax in shown[0].axes) >= 2
    assert f"examples/{name}.py" in (EXAMPLES.parent / "docs/gallery.md").read_text("utf-8")


def test_saves_the_picture(run, plt, tmp_path):
    run("mean_shift", "--save", tmp_path / "picture.png")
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


def test_dask_cluster(run):
    pytest.importorskip("dask_ml")
    scores = re.findall(r"(?:Search|Bagging|Stream): +(\d\.\d+)", run("dask_cluster"))
    assert len(scores) == 3 and min(map(float, scores)) > 0.15
