"""Taking X, as an array or as a DataFrame with text and gaps, to the words that the core sees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ..data.encoding import Encoder
from ..data.limits import check_shape
from ..errors import InputError
from ..golden_model.formats import HIGHEST, ONE, Reals, Words
from .resumable import ResumableEstimator
from .scaling import Scaler

BLOCK = 256  # rows that are turned round at once, while they are in the cache


class TableEstimator(ResumableEstimator):
    scaler_: Scaler
    range_is_guessed_ = False  # the scaling came with a network, and has seen no data
    sample_shape_: Sequence[int] = ()  # of an imported network's input, which X may have too

    def encode(self, X: Any) -> NDArray[Any]:
        """X as numbers in the user's units: text as columns of 0 and 1, and the gaps filled."""
        check_is_fitted(self)
        if self.encoder_ is not None and isinstance(X, pd.DataFrame):
            return _for_kernels(self.encoder_.matrix(X))
        if self.encoder_ is not None and not self.encoder_.is_plain:
            raise InputError("this model learnt from a table's named columns: give it a DataFrame")
        if isinstance(X, pd.DataFrame):
            X = X.to_numpy()
        if self.sample_shape_:
            X = flattened(X, self.sample_shape_)
        X = _for_kernels(validate_data(self, X, reset=False))
        if self.range_is_guessed_:
            ends = np.array([X.min(axis=0), X.max(axis=0)]) - self.scaler_.centre
            peaks = np.abs(ends * self.scaler_.gain).max(axis=0)
            if peaks.max() > HIGHEST / ONE:
                raise InputError(
                    f"column {peaks.argmax()} of X is too large for a network that was imported "
                    "without data: import it again, as from_onnx(path, X)"
                )
        return X

    def inputs(self, X: Any) -> Words:
        """The words that the core is given."""
        X = self.encode(X)
        return self.scaler_.words(X, np.arange(len(X)))

    def outputs(self, X: Any) -> Reals:
        """The last layer's outputs."""
        return self._outputs(self.encode(X))

    def _outputs(self, X: NDArray[Any]) -> Reals:
        return self._answer(lambda rows: (self.scaler_.words(X, rows),), len(X))

    def _meet_inputs(self, X: Any) -> NDArray[Any]:
        """Note X's columns and encode it. Its statistics will find any NaN, which spares a pass."""
        self.range_is_guessed_ = False
        self.__dict__.pop("sample_shape_", None)
        self.encoder_ = Encoder.fit(X) if isinstance(X, pd.DataFrame) else None
        if self.encoder_ is None:
            return _for_kernels(validate_data(self, X, ensure_all_finite=False))
        validate_data(self, X, skip_check_array=True)
        return _for_kernels(self.encoder_.matrix(X))


def flattened(X: Any, shape: Sequence[int]) -> Any:
    """Samples of this shape as rows. Another order of their axes would scramble them."""
    if np.ndim(X) <= 2:
        return X
    theirs, ours = ([n for n in sizes if n > 1] for sizes in (np.shape(X)[1:], shape))
    if theirs != ours and len(ours) > 1:
        raise InputError(f"a sample has the shape {np.shape(X)[1:]}, not the network's {shape}")
    return np.reshape(X, (len(X), -1))


def _for_kernels(X: NDArray[Any]) -> NDArray[Any]:
    """Of a type that Numba takes, with each row in one piece. A sliding window is not copied."""
    if not X.size or X.dtype.kind not in "biuf":
        X = check_array(X, ensure_all_finite=False)
    check_shape("X", *X.shape)
    kind = {"?": "u1", "e": "f4", "g": "f8"}.get(X.dtype.char, X.dtype.char)
    if X.strides[1] == X.itemsize:
        return np.asarray(X, kind)
    by_rows = np.empty(X.shape, kind)
    for at in range(0, len(X), BLOCK):
        by_rows[at : at + BLOCK] = X[at : at + BLOCK].copy("F")
    return by_rows
