"""Names for the types that recur."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bits: TypeAlias = NDArray[np.uint8]
Mask: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None

# scikit-learn and pandas ship no types; these say what is meant.
Estimator: TypeAlias = Any
Table: TypeAlias = Any
"""An array, a sparse matrix or a DataFrame."""
Errand: TypeAlias = Callable[[], object] | None
"""A cached call whose result is wanted soon. The core makes it while its other threads work."""
