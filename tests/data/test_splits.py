import numpy as np
import pytest
from scipy import sparse

from skdnn._data.rows import Data
from skdnn._training.folds import hold_out


def folds_of(X):
    y = np.zeros(X.shape[0])
    return hold_out(Data(X, y, y[:, None], None, np.arange(len(y))), 0.25, False, 0, 4)


@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, sparse.csr_matrix])
def test_copies_of_a_row_are_held_out_together(container):
    X = np.tile(np.random.default_rng(0).normal(size=(100, 3)), (3, 1))
    for training, validation in folds_of(container(X)):
        assert len(validation.rows) == 75
        assert set(training.rows % 100).isdisjoint(validation.rows % 100)


def test_rows_of_few_values_are_not_taken_for_copies():
    X = np.tile(np.eye(3), (100, 1))
    for training, validation in folds_of(X):
        assert set(training.rows % 3) == set(validation.rows % 3) == {0, 1, 2}


def test_one_common_row_is_spread_over_the_folds():
    X = np.vstack([np.zeros((200, 1)), np.random.default_rng(0).normal(size=(100, 1))])
    for _, validation in folds_of(X):
        assert 35 < np.count_nonzero(validation.rows < 200) < 65
