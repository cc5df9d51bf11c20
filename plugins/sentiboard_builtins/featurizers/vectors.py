"""Word vectors from a file of the user's."""

from dataclasses import dataclass
from pathlib import Path

from sentiboard_builtins.annotations import Count, Floats
from sentiboard_builtins.featurizers.word_vectors import WordVectors
from sentiboard_builtins.vectors.vector_files import read_all_vectors, read_vectors, table_bytes


@dataclass(eq=False, repr=False)
class Vectors(WordVectors):
    """Word vectors from a file: GloVe's text, word2vec's text or binary, or fastText's .vec.

    Parameters:
        path: The file, which may be compressed.
        member: Which file of a `.zip` to read, if it holds several.
        dim: The size of each vector. It is needed only if the file's first word has a space in it.
    """

    path: Path
    member: str | None = None
    dim: Count | None = None

    def look_up(self, words: list[str]) -> tuple[list[str], Floats]:
        return read_vectors(Path(self.path), words, self.dim, self.member)

    def whole_table(self) -> tuple[list[str], Floats]:
        return read_all_vectors(Path(self.path), self.dim, self.member)

    @property
    def file_bytes(self) -> int:
        return table_bytes(Path(self.path), self.dim, self.member)
