"""What the two transformers of pictures share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from skdnn.images._sources import list_sources


class PictureTransformer(TransformerMixin, BaseEstimator):
    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and then transform the same images, which may come from an iterator or a stream.

        Parameters
        ----------
        X : sequence of length n_samples, or table of one column
            The images, as for `transform`.
        y : None
            Ignored.

        Returns
        -------
        result : ndarray
            What `transform` gives.
        """
        sources = list_sources(X)
        return self.fit(sources)._transform(sources)

    def _transform(self, sources: list[Any]) -> np.ndarray:
        """`set_output` wraps the public methods, each with the index of its own X."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = []
        return tags
