"""No features at all."""

from typing import Self


class Text:
    """The texts as they are, for a model that reads them itself."""

    offers = "text"

    def fit(self, X: list[str], y: object = None) -> Self:
        return self

    def transform(self, X: list[str]) -> list[str]:
        return list(X)
