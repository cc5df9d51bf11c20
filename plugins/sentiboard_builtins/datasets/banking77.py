"""Banking77 (Casanueva et al. 2020): customers' questions, labelled with what they want."""

import sentiboard

_ADDRESS = (
    "https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/"
    "57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data"
)
_SHA256 = {
    "train": "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
    "test": "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
}


def downloads() -> list[sentiboard.Download]:
    """The train and test files."""
    files = []
    for split, sha256 in _SHA256.items():
        source = sentiboard.Archive(f"{_ADDRESS}/{split}.csv", f"sha256:{sha256}")
        files.append(sentiboard.Download(f"banking77/{split}.csv", [source]))
    return files


@sentiboard.depends_on(*downloads())
def banking77() -> sentiboard.Dataset:
    """Questions to an online bank, in 77 intents. Casanueva et al. 2020; CC BY 4.0.

    There are 10,003 training and 3,080 test questions. The publishers give no dev split, so the
    harness takes one from the training questions. The classes keep the publishers' names.

    Credit: Casanueva et al. 2020, https://github.com/PolyAI-LDN/task-specific-datasets.

    Licence: Creative Commons Attribution 4.0.
    """
    train, test = (file.fetch() for file in downloads())
    # Every choice is given, so that the reader has nothing to guess or to ask.
    read = sentiboard.table(
        train,
        test=test,
        text="text",
        label="category",
        group=False,
        split=False,
        separator=",",
        header=True,
        encoding="utf-8",
        escapes=False,
    )
    # A new dataset leaves out the reader's remarks, which are meant for users' own files.
    return sentiboard.Dataset(read.train, test=read.test)
