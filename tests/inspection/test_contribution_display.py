import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils import Bunch

from skdnn import DNNRegressor
from skdnn.inspection import ContributionDisplay
from tests.estimators.common import data, small

plt = pytest.importorskip("matplotlib.pyplot")
pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")

FRAME = pd.DataFrame(
    {
        "cost $ in $": [12345.6, np.nan, 0.123456],
        "note": ["from $\\frac to\n$9", "long " * 99, None],
        "day": pd.to_datetime(["2024-03-01 00:00", "2020-01-01 08:30", None]),
        "vector": [[1, 2], [3, 4], [5, 6]],
    }
)
VALUES = np.array([[4, -3, 2, 1], [-4, 3, 2, 0], [1, 1, 1, 1.5]])


@pytest.fixture(autouse=True)
def figures_off_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def display_of(table=FRAME):
    names = {"feature_names": np.array(FRAME.columns), "output_names": np.arange(1)}
    result = Bunch(values=VALUES, base_value=10.0, data=table, output_kind="target", **names)
    return ContributionDisplay(result)


def labels(display):
    return [label.get_text().replace(r"\$", "$") for label in display.ax_.get_yticklabels()]


def test_one_row_is_a_waterfall_labelled_with_its_own_values_as_text():
    display = display_of().plot(sample_index=0)
    display.figure_.canvas.draw()  # as a formula, the note would raise
    spans = [(bar.get_x(), bar.get_width()) for bar in display.bars_]
    assert spans == [(10, 4), (13, -3), (11, 2), (10, 1)]
    assert display.ax_.get_title() == "From a base value of 10.00 to 14.00"
    assert labels(display) == [
        "cost $ in $ = 12346",
        "note = from $\\frac to $9",
        "day = 2024-03-01",
        "vector = [2 values]",
    ]
    assert labels(display.plot(sample_index=-2, max_features=3)) == [
        "cost $ in $ = missing",
        "note = long long long long long lo…",
        "day = 2020-01-01 08:30",
        "1 other column",
    ]


def test_all_rows_are_dots_coloured_by_rank():
    display = display_of().plot(max_features=3)
    x, y = np.asarray(display.scatter_.get_offsets()).T
    assert_array_equal(x, VALUES.ravel())
    assert_array_equal(y.round(), [0, 1, 2, 3] * 3)
    ranks = display.scatter_.get_array().filled(-1).reshape(3, 4).T
    assert_array_equal(ranks, [[1, -1, 0], [-1, -1, -1], [1, 0, -1], [-1, -1, -1]])


def test_numbers_and_dates_that_are_held_as_text_are_ranked_too():
    prices, days = ["$1,200.50", "?", "$90"], ["25/12/2024", "01/02/2025", "13/01/2023"]
    table = pd.DataFrame({"price": prices, "day": days, "unsure": ["01/02/03"] * 3, "id": 1})
    ranks = display_of(table).plot().scatter_.get_array().filled(-1).reshape(3, 4).T
    assert_array_equal(ranks[:2], [[1, -1, 0], [0.5, 1, 0]])


@pytest.mark.parametrize("container", [np.array, sparse.coo_matrix])
def test_the_largest_columns_come_first_and_the_rest_are_added_up(container):
    ax = plt.subplots()[1]
    table = container(np.arange(12).reshape(3, 4))
    display = display_of(table).plot(ax, sample_index=2, max_features=1, color="green")
    assert display.ax_ is ax and labels(display) == ["vector = 11", "3 other columns"]
    assert [bar.get_width() for bar in display.bars_] == [1.5, 3]


def test_the_chosen_or_else_the_likeliest_class_is_drawn():
    X, y = data()
    model = small(max_iter=20).fit(X, np.array(["a", "b", "c"])[y])
    row = model.decision_function(X)[:, 1:].argmax() // 2
    logits, likeliest = model.decision_function(X)[row], model.predict(X)[row]
    assert likeliest != "a"
    for target, name in (None, likeliest), ("a", "a"):
        display = ContributionDisplay.from_estimator(
            model, X, X[:9], sample_index=row, target=target
        )
        assert display.result.values.shape == (1, 4, 3)
        assert display.ax_.get_xlabel() == f"Logit of class {name}"
        end = display.bars_[0].get_x() + display.bars_[0].get_width()
        assert_allclose(end, logits["abc".index(name)], atol=1e-5)
    with pytest.raises(ValueError, match=r"one of the outputs \['a', 'b', 'c'\]; got 0"):
        display.plot(target=0)
    with pytest.raises(ValueError, match="sample_index must be an integer from 0 to 59"):
        ContributionDisplay.from_estimator(model, X, X, sample_index=60)
    with pytest.raises(ValueError, match="max_features"):
        display.plot(max_features=0)


def test_the_middle_quantile_is_drawn():
    X, y = data(DNNRegressor)
    model = small(DNNRegressor, loss="quantile", quantile=[0.1, 0.5, 0.9]).fit(X, y)
    display = ContributionDisplay.from_estimator(model, X[:4], X[:9])
    assert display.ax_.get_xlabel() == "Contribution to the predicted 0.5 quantile"
    assert_array_equal(
        display.scatter_.get_offsets()[:, 0].max(), display.result.values[..., 1].max()
    )
