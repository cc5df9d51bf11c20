"""No features at all."""

from dataclasses import dataclass
from typing import Self

from sentiboard_builtins.saving import Saveable


@dataclass(eq=False, repr=False)
class Text(Saveable):
    """The texts as they are, for a model that reads them itself."""

    offers = "text"
    saved_as = "text"

    def fit(self, X: list[str], y: object = None) -> Self:
        return self

    def transform(self, X: list[str]) -> list[str]:
        return list(X)
