import pytest
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from skdnn import CNNClassifier
from skdnn.inspection import summary
from skdnn.layers import Activation, BatchNorm, Concatenate, Conv, Dropout, GlobalPool, Residual
from tests.inspection.networks import IMAGES, X, network, y

ROWS = [
    ("convolution_0", "convolution 3x3 by 2x2, batch norm, relu", ("input",), (4, 4, 2), 22, 288),
    ("convolution_1", "convolution 1x1", ("convolution_0",), (4, 4, 2), 6, 64),
    ("sum_0", "sum, prelu", ("convolution_1", "convolution_0"), (4, 4, 2), 2, 0),
    ("dropout_1", "dropout 0.5", ("sum_0",), (4, 4, 2), 0, 0),
    ("concatenation_0", "concatenation", ("sum_0", "dropout_1"), (4, 4, 4), 0, 0),
    ("global_pooling_0", "max global pooling", ("concatenation_0",), (4,), 0, 0),
    ("output", "dense", ("global_pooling_0",), (10,), 50, 40),
]


@pytest.fixture(scope="module")
def fitted():
    layers = [
        *(Conv(2, strides=2), BatchNorm(), Activation(), Residual([Conv(2, 1)])),
        *(Activation("prelu"), Concatenate([[Dropout(0)], [Dropout(0.5)]]), GlobalPool("max")),
    ]
    return network(CNNClassifier, layers=layers, n_networks=2, max_iter=1).fit(IMAGES, y)


def test_rows_and_totals(fitted):
    table = summary(fitted)
    assert [tuple(vars(layer).values()) for layer in table.layers] == ROWS
    assert (table.input_shape, table.multiply_adds) == ((8, 8, 1), 2 * 392)
    assert table.n_parameters == fitted.n_parameters_ == 2 * 80


def test_text_html_and_frame(fitted):
    table = summary(fitted)
    names = [row[0] for row in ROWS]
    assert [x.split()[0] for x in str(table).splitlines()] == ["layer", "input", *names, "total"]
    assert table._repr_html_().count("<tr>") == len(ROWS) + 3
    assert "<td>sum_0</td><td>sum, prelu</td>" in table._repr_html_()
    pytest.importorskip("pandas")
    assert list(table.to_frame().itertuples(name=None)) == ROWS


def test_looks_through_a_pipeline_and_needs_a_fit():
    pipeline = make_pipeline(network(max_iter=1))
    with pytest.raises(NotFittedError):
        summary(pipeline)
    assert [x.shape for x in summary(pipeline.fit(X, y)).layers] == [(12,), (7,), (10,)]
