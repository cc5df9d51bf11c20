"""The entries of a folder that may hold examples."""

import re
from pathlib import Path

from sentiboard.data.readers.file_kinds import DOCUMENTS, NOT_READ, suffix_of
from sentiboard.data.readers.grid import Reading
from sentiboard.data.readers.names import listed, name_of
from sentiboard.folders import is_our_output

_NOT_EXAMPLES = re.compile(
    r"[.~]|.*(~|\.bak)$|(__macosx|__pycache__|unsup(ervised)?|unlabell?ed)(?![a-z])", re.IGNORECASE
)
_PAPERWORK = re.compile(
    r"(.*\.)?readme|(licen[cs]e|changelog|citation|copying)(?![a-z])|thumbs\.db|desktop\.ini|.*\.log$"
    r"|(dataset_(infos?|dict)|state)\.json|cache-\w+\.arrow",  # Hugging Face's own files
    re.IGNORECASE,
)


def entries_of(folder: Path, reading: Reading, of_a_class: bool = False) -> list[Path]:
    """The rest are named in a remark. The texts `of_a_class` may all be Markdown or the like."""
    entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    folders = {entry for entry in entries if entry.is_dir()}
    ours = set(filter(is_our_output, folders))
    entries = [entry for entry in entries if entry not in ours]
    suffixes = {entry: suffix_of(entry) for entry in entries if entry not in folders}
    documents = [suffix for suffix in suffixes.values() if suffix in DOCUMENTS]
    allowed = DOCUMENTS if of_a_class and len(documents) > max(1, len(entries) / 2) else set()

    def is_stray(entry: Path) -> bool:
        if _NOT_EXAMPLES.match(entry.name):
            return True
        if entry in folders:
            return not _may_hold_texts(entry)
        is_other_kind = suffixes[entry] in NOT_READ and suffixes[entry] not in allowed
        return is_other_kind or bool(_PAPERWORK.match(entry.name))

    strays = set(filter(is_stray, entries))
    leave_out(name_of(folder), sorted(strays), reading)
    return [entry for entry in entries if entry not in strays]


def _may_hold_texts(folder: Path) -> bool:
    """Not so a folder that is empty, or has only scripts, figures or a report."""
    documents = 0
    for entry in folder.iterdir():
        if suffix_of(entry) in DOCUMENTS:
            documents += 1
        elif suffix_of(entry) not in NOT_READ and not _NOT_EXAMPLES.match(entry.name):
            return True
    return documents > 1


def leave_out(name: str, entries: list[Path], reading: Reading) -> None:
    if entries:
        reading.remarks.append(f"{name}: left out {listed(list(map(name_of, entries)), 50)}.")
