"""The manual's code runs, and the docstrings match the estimators."""

import doctest
import inspect
import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.neural_network import MLPClassifier, MLPRegressor

import skdnn
from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from skdnn._defaults.constraints import CONSTRAINTS, REPLACED_BY_LAYERS
from skdnn._graph import limits
from skdnn._graph.activations import ACTIVATIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
ESTIMATORS = [DNNClassifier, DNNRegressor, CNNClassifier, CNNRegressor]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def python_blocks(page):
    """Each is padded to its place on the page, so that a traceback gives the right line."""
    text = read(page)
    return [
        "\n" * text.count("\n", 0, block.start(1)) + block[1]
        for block in re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    ]


def documented(estimator, section):
    """The first line of each entry, by its name."""
    body = estimator.__doc__.split(f"\n{section}\n")[1].split("\n---")[0]
    return dict(re.findall(r"^(\w+) : (.*)\n    \S", body, re.MULTILINE))


def fit_with_every_attribute(estimator):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 4)), columns=list("abcd"))
    size = {"filters" if "filters" in estimator().get_params() else "hidden_layer_sizes": 4}
    model = estimator.textbook(activation="prelu", batch_norm=True, max_iter=1, **size)
    if "embedding" in model.get_params():
        model.set_params(embedding="periodic", missing_values="impute", scaling="robust")
        X.iloc[::3, 1] = np.nan
    return model.fit(X, np.arange(20) % 2), X


@pytest.mark.parametrize("page", [*filter(python_blocks, PAGES)], ids=lambda page: page.name)
def test_code_on_the_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    namespace = {}
    for block in python_blocks(page):
        exec(compile(block, str(page), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", read(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_docstring_example_runs(estimator):
    example = doctest.DocTestParser().get_doctest(estimator.__doc__, {}, "example", None, 0)
    result = doctest.DocTestRunner(verbose=False).run(example)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_parameter_is_documented_with_its_default(estimator):
    entries = documented(estimator, "Parameters")
    assert list(entries) == list(inspect.signature(estimator).parameters)
    defaults = {name: eval(line.split(", default=")[1]) for name, line in entries.items()}
    assert defaults == estimator().get_params()


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_documented_attributes_are_the_fitted_ones(estimator):
    model, X = fit_with_every_attribute(estimator)
    names = dir(model)
    if "embedding" in (params := model.get_params()):
        others = {"embedding": "piecewise", "input_gains": True, "linear_trend": True}
        model.set_params(**{name: value for name, value in others.items() if name in params})
        names += dir(model.fit(X.assign(a=["x", "y"] * 10), np.arange(20) % 2))
    fitted = {name for name in names if name.endswith("_") and not name.startswith("_")}
    assert set(documented(estimator, "Attributes")) == fitted


def test_the_documented_formulas_give_the_prediction():
    model, X = fit_with_every_attribute(DNNRegressor)
    x = X.to_numpy()
    z = (np.where(np.isnan(x), model.medians_, x) - model.center_) / model.scale_
    z /= np.sqrt(1 + (z / 3) ** 2)
    embedded = z[:, None, model.embedded_columns_]
    waves = np.cos(2 * np.pi * model.embedding_frequencies_ * embedded + model.embedding_phases_)
    features = np.einsum("efj,nfj->nej", model.embedding_weights_, waves).reshape(len(x), -1)
    z[:, model.embedded_columns_] *= model.embedding_gains_
    inputs = np.hstack([z, np.isnan(x[:, model.indicator_columns_]), features])
    h = inputs @ model.coefs_[0] + model.intercepts_[0]
    h = (h - model.batch_norm_means_[0]) / np.sqrt(model.batch_norm_variances_[0] + 1e-5)
    h = model.batch_norm_scales_[0] * h + model.batch_norm_offsets_[0]
    output = np.where(h > 0, h, model.slopes_[0] * h) @ model.coefs_[1] + model.intercepts_[1]
    expected = output[:, 0] * model.target_scale_ + model.target_center_
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-4)


def test_the_table_of_constraints_is_the_real_one():
    noise = {"dropout", "random_shift", "random_flip", "random_rotation", "random_zoom"}
    words = {"noise": noise, "L1": {"penalty"}, "RReLU": {"activation='rrelu'"}}
    words |= {
        "periodic": {"embedding='periodic'"},
        "labels": {"several labels or over two classes"},
    }

    def names(text):
        meant = (x for word, group in words.items() if word in text for x in group)
        return {*re.findall(r"`(\w+)[`=]", text), *meant}

    table = read("docs/defaults.md").split("## Constraints")[1].split("\n## ")[0]
    _, *effects = re.findall(r"^\| .* \| (.*) \|$", table, re.MULTILINE)
    for effect, constraint in zip(effects, CONSTRAINTS, strict=True):
        assert names(effect) == {*constraint.settles, *constraint.refuses}, constraint.condition
        assert names(" ".join(re.findall(r"\*\*(.*?)\*\*", effect))) == set(constraint.refuses)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_every_activation_is_documented(name):
    assert f'`"{name}"`' in DNNClassifier.__doc__
    assert f'`"{name}"`' in read("docs/method.md")


@pytest.mark.parametrize("parameter", ["loss", "solver", "learning_rate", "embedding"])
def test_the_method_has_a_row_for_every_choice(parameter):
    (field,) = (x for x in fields(DNNRegressor) if x.name == parameter)
    choices = set(re.findall(r'"(\w+)"', field.metadata["text"])) - {"auto"}
    assert choices and choices <= set(re.findall(r'^\| `"(\w+)"`', read("docs/method.md"), re.M))


def test_every_saved_key_is_documented():
    saved = fit_with_every_attribute(DNNRegressor)[0].__getstate__()["_fitted"]
    cells = re.findall(r"^\| `_fitted` → (.*?) \|", read("docs/saving.md"), re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(cells))) == set(saved)


@pytest.mark.parametrize("name", sorted(set(skdnn.layers.__all__) - {"Layer"}))
def test_every_specification_is_documented_with_its_signature(name):
    signature = inspect.signature(getattr(skdnn.layers, name).__init__)
    bare = [x.replace(annotation=x.empty) for x in signature.parameters.values()][1:]
    assert f"| `{name}{inspect.Signature(bare)}` |".replace("'", '"') in read("docs/layers.md")


def test_the_parameters_that_layers_replaces_are_documented():
    (row,) = re.findall(r"^\| ignored \|(.*)", read("docs/layers.md"), re.MULTILINE)
    assert set(re.findall(r"\w+", row)) == {*REPLACED_BY_LAYERS, "dropout"}


def test_the_documented_errors_are_the_real_ones():
    rows = re.findall(r"^\| `(\[.*)` \| `(.*)` \|$", read("docs/layers.md"), re.MULTILINE)
    assert rows
    for layers, message in rows:
        model = CNNClassifier(layers=eval(layers, dict(vars(skdnn.layers))))
        with pytest.raises(ValueError, match=f"^{re.escape(message)}"):
            model.fit(np.zeros((4, 8, 8)), [0, 1, 0, 1])


def test_every_mlp_parameter_has_a_counterpart():
    table = read("docs/from_mlp.md").split("## Parameters")[1].split("\n## ")[0]
    listed = re.findall(r"\w+", " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)))
    assert {*MLPClassifier().get_params(), *MLPRegressor().get_params()} <= set(listed)
    assert set(listed) <= set(DNNRegressor().get_params())


def test_the_documented_limits_are_the_real_ones():
    superscript = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
    powers = {f"2{str(power).translate(superscript)}": 2**power for power in range(64)}
    values = powers | {f"{name} − 1": value - 1 for name, value in powers.items()}
    cells = re.findall(r"\| (\d[^|]*) \|$", read("docs/limits.md").split("## Memory")[0], re.M)
    stated = [values.get(cell) or int(cell.replace(",", "")) for cell in cells]
    assert stated == [value for name, value in vars(limits).items() if name.startswith("MAX_")]


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"skdnn\.(\w+)", read("docs/api.md"))
    assert {*listed, "__version__"} == set(skdnn.__all__)
