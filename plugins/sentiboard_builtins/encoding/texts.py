"""A vector for each text."""

from pathlib import Path

from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.encoding.declared import Recipe, read_recipe
from sentiboard_builtins.encoding.frozen import Frozen
from sentiboard_builtins.hub import explained


class TextEmbedder:
    """Gives each text the vector that the model declares, or else its mean state: (size,).

    `machine` names whatever else changes the rounding. It is here for the sake of the cache's key.
    """

    def __init__(
        self,
        folder: Path,
        layer: int | None,
        max_tokens: int,
        precision: str,
        device: str,
        machine: str,
        pooling: str,
    ) -> None:
        with explained(folder):
            self.recipe = read_recipe(folder) if pooling == "declared" else Recipe()
        self.frozen = Frozen.load(folder, layer, max_tokens, precision, device)
        if self.recipe.max_tokens:  # it replaces the tokenizer's own limit
            self.frozen.transformer.max_tokens = min(max_tokens, self.recipe.max_tokens)
        self.prompt_tokens = self._count_prompt_tokens()

    def __call__(self, texts: list[str]) -> list[Floats]:
        documents = self._tokenize(texts)
        vectors = {
            index: self.recipe.vector(states, self.prompt_tokens).numpy()
            for index, states in self.frozen.states(documents)
        }
        return [vectors[index] for index in range(len(texts))]

    def _tokenize(self, texts: list[str]) -> list[list[int]]:
        prompted = [self.recipe.prompt + text for text in texts]
        if self.recipe.lowercase:
            prompted = [text.lower() for text in prompted]
        documents, _ = self.frozen.transformer.tokenize(prompted)
        return documents

    def _count_prompt_tokens(self) -> int:
        """How many tokens come before a text's own, with any special token that opens them."""
        if not self.recipe.prompt:
            return 0
        (ids,) = self._tokenize([""])
        is_closed = ids[-1] in self.frozen.transformer.tokenizer.all_special_ids
        return len(ids) - 1 if is_closed else len(ids)
