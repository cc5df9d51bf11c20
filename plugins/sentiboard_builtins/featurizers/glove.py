"""GloVe vectors (Pennington et al. 2014)."""

from dataclasses import dataclass
from typing import Literal

from sentiboard import Archive, Download, InputError
from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.featurizers.word_vectors import WordVectors
from sentiboard_builtins.vectors.vector_files import read_all_vectors, read_vectors, table_bytes

_GENSIM = "https://github.com/RaRe-Technologies/gensim-data/releases/download"
_GENSIM_MD5 = {
    50: "c289bc5d7f2f02c6dc9f2f9b67641813",
    100: "40ec481866001177b8cd4cb0df92924f",
    200: "59652db361b7a87ee73834a6c391dfc1",
    300: "29e9329ac2241937d55b852e8284e89b",
}
_ZIPS_6B = {
    "https://nlp.stanford.edu/data/glove.6B.zip": (
        "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb"
    ),
    "https://huggingface.co/stanfordnlp/glove/resolve/"
    "1db2080b2d94def6e5b0386a523102f9d8849e9d/glove.6B.zip": (
        "6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837"
    ),
}
_ZIP_840B = Archive(
    "https://nlp.stanford.edu/data/glove.840B.300d.zip",
    "sha256:c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
    member="glove.840B.300d.txt",
)


@dataclass(eq=False, repr=False)
class Glove(WordVectors):
    """Pretrained GloVe word vectors.

    Parameters:
        dim: The size of each vector.
        corpus: `"6B"` is lower-cased Wikipedia and Gigaword. `"840B"` is cased Common Crawl, and
            needs `dim=300`.
    """

    dim: Literal[50, 100, 200, 300] = 50
    corpus: Literal["6B", "840B"] = "6B"

    def depends_on(self) -> Download:
        if self.corpus == "840B":
            if self.dim != 300:
                raise InputError('the 840B vectors have one size: write corpus="840B", dim=300')
            return Download("glove.840B/glove.840B.300d.txt", [_ZIP_840B])
        member = f"glove.6B.{self.dim}d.txt"
        release = f"glove-wiki-gigaword-{self.dim}"
        one_size = Archive(f"{_GENSIM}/{release}/{release}.gz", f"md5:{_GENSIM_MD5[self.dim]}")
        all_sizes = [Archive(url, f"sha256:{sha256}", member) for url, sha256 in _ZIPS_6B.items()]
        return Download(f"glove.6B/{member}", [one_size, *all_sizes])

    def look_up(self, words: list[str]) -> tuple[list[str], Floats]:
        return read_vectors(self.depends_on().fetch(), words, self.dim)

    def whole_table(self) -> tuple[list[str], Floats]:
        return read_all_vectors(self.depends_on().fetch(), self.dim)

    @property
    def file_bytes(self) -> int:
        return table_bytes(self.depends_on().fetch(), self.dim)
