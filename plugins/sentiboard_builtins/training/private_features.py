"""Merging the features that only one training example has.

Under an L2 penalty, the weights of such features are always a multiple of that example's values.
So one feature along those values can stand for them all, and the best model is the same. Most
bigrams of a small corpus are of this kind.
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize


def merging_basis(X: Any) -> Any:
    """`X @ basis` keeps each shared feature, and has one for all an example's private ones."""
    by_feature = sparse.csc_matrix(X, copy=True)
    by_feature.eliminate_zeros()
    examples_with = np.diff(by_feature.indptr)
    shared = sparse.identity(X.shape[1], dtype=X.dtype, format="csc")[:, examples_with > 1]
    is_private = sparse.diags((examples_with == 1).astype(X.dtype))
    private = normalize(by_feature @ is_private).T  # (features, examples), of unit columns
    return sparse.hstack([shared, private], format="csr")
