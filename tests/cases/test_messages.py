"""What a user is told is true, short, and says what to do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.feature_selection import RFE

from skdnn import CNNClassifier, DNNClassifier, DNNRegressor
from skdnn.inspection import TrainingCurveDisplay
from tests.cases.common import friedman, network, problem, silently
from tests.estimators.common import every_estimator, plain, small, with_value


@every_estimator
def test_the_training_curve_leaves_the_penalty_out(kind):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    X, y = problem(kind, 32)
    model = plain(kind, alpha=1.0, learning_rate_init=1e-9).fit(X, y, X_val=X, y_val=y)
    display = TrainingCurveDisplay.from_estimator(model, ax=figure.subplots())
    assert_allclose(display.loss_curve, np.negative(model.validation_scores_), rtol=1e-3)


@every_estimator
def test_verbose_says_that_training_stopped_and_what_it_kept(kind, capsys):
    X, y = problem(kind, 32)
    model = network(kind, verbose=1, max_iter=30, n_iter_no_change=1, tol=9)
    model.fit(X, y, X_val=X, y_val=y[::-1])
    last, best = capsys.readouterr().out.splitlines()[-1], np.argmax(model.validation_scores_) + 1
    assert f"Stopped early, after epoch {model.n_iter_}:" in last
    assert f"weights of epoch {best}," in last


@every_estimator
def test_a_validation_fraction_that_does_nothing_brings_a_warning(kind):
    model = network(kind, max_iter=1, validation_fraction=0.2, early_stopping=False)
    with pytest.warns(UserWarning, match="holds no rows out.*X_val"):
        assert model.fit(*problem(kind, 30)).t_ == 30


@silently
@every_estimator
def test_the_usual_validation_fraction_brings_none(kind):
    model = network(kind, max_iter=1, validation_fraction=0.1, early_stopping=False)
    assert model.fit(*problem(kind, 30)).t_ == 30


@pytest.mark.parametrize("container", ["array", "sparse", "frame"])
def test_the_error_for_nan_names_the_column(container):
    def frame(X):
        return pytest.importorskip("pandas").DataFrame(X).add_prefix("x")

    hold = {"array": np.array, "sparse": sparse.csr_array, "frame": frame}[container]
    X, y = friedman(30)
    clean, gappy = hold(X), hold(with_value(X, (7, 5), np.nan))
    model = network(DNNRegressor, max_iter=1, missing_values="error").fit(clean, y)
    for call in (model.fit, model.score, lambda X, y: model.fit(clean, y, X_val=X, y_val=y)):
        with pytest.raises(
            ValueError, match="NaN, in column " + ("'x5'" if hold is frame else "5")
        ):
            call(gappy, y)


def test_the_error_for_nan_names_an_image():
    with pytest.raises(ValueError, match="NaN, in sample 7"):
        small(CNNClassifier).fit(with_value(np.ones((10, 6, 6)), (7, 1, 2), np.nan), [0, 1] * 5)


@every_estimator
def test_a_number_for_learning_rate_points_to_learning_rate_init(kind):
    with pytest.raises(ValueError, match=r"learning_rate_init=0\.001"):
        kind(learning_rate=0.001).fit(*problem(kind, 20))


@pytest.mark.parametrize(
    "arguments", [{"y": [0, -1]}, {"y": [0, 1], "classes": np.arange(900)}], ids=["y", "classes"]
)
def test_an_error_does_not_list_every_class(arguments):
    model = small(DNNClassifier, scaling=None).partial_fit(
        [[0], [1]], [0, 1], classes=range(10_000)
    )
    with pytest.raises(ValueError, match="classes") as caught:
        model.partial_fit([[0], [1]], **arguments)
    assert len(str(caught.value)) < 500


@pytest.mark.parametrize("sizes", ["auto", (32,)], ids=str)
def test_importances_tell_noise_from_signal(sizes):
    model = DNNRegressor(sizes, max_iter=30 if sizes != "auto" else 8, random_state=0)
    importances = model.fit(*friedman(1000)).feature_importances_
    assert importances[:5].min() > 2 * importances[5:].max()


def test_recursive_elimination_drops_the_noise():
    selector = RFE(DNNRegressor((32,), max_iter=30, random_state=0), n_features_to_select=5)
    assert selector.fit(*friedman(1000)).get_support(indices=True).tolist() == [0, 1, 2, 3, 4]


def test_help_gives_the_architecture_before_the_solver():
    assert CNNClassifier.__doc__.index("kernel_size :") < CNNClassifier.__doc__.index("solver :")


@every_estimator
def test_a_notebook_shows_the_fitted_architecture(kind):
    model = small(kind)
    assert "<td>output</td>" not in model._repr_html_()
    model.fit(*problem(kind, 20))
    for html in (model._repr_html_(), model._repr_mimebundle_()["text/html"]):
        assert "<td>output</td>" in html and "sk-estimator" in html
    with config_context(display="text"):
        assert not hasattr(model, "_repr_html_")
        assert list(model._repr_mimebundle_()) == ["text/plain"]
