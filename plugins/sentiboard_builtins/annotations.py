"""Parameter types. The harness checks a spec against their bounds before any training."""

from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0)]
NonNegative = Annotated[float, Meta(ge=0)]
Fraction = Annotated[float, Meta(ge=0, lt=1)]
Device = Literal["auto", "cpu", "cuda"]

Floats = NDArray[np.floating]
Ints = NDArray[np.signedinteger]
Array = Any  # a NumPy array or a torch tensor
