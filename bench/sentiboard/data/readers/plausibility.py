"""The one check that what was read looks like labelled texts at all."""

import re
from collections import Counter
from collections.abc import Sequence

# Markup, code and dates.
_NO_LABEL = re.compile(r"</\w|<\w+[ >/]|[{}]|\w=|\w\(.*[:;]$|;$|^[-:=|]{3,}$|^\d+[-/]\d+[-/]\d+")
# Numbers, addresses and the names of files.
_NO_TEXT = re.compile(r"[-+.,:/ ]*\d[-+\d.,:/ ]*|\w+://\S+|\S+\.(txt|png|jpe?g|wav|mp[34]|pdf)")
_MANY_CLASSES = 20


def doubt_about(texts: Sequence[str], labels: Sequence[str]) -> str | None:
    """Why these do not look like texts and their classes, if they do not."""
    sample = texts[:: 1 + len(texts) // 1000]
    odd_texts = [text for text in sample if _NO_TEXT.fullmatch(text.strip())]
    if len(odd_texts) > len(sample) / 2:
        return f"its texts are numbers, addresses or file names, such as {odd_texts[0][:40]!r}"
    counts = Counter(filter(None, labels))
    odd_labels = [label for label in counts if _NO_LABEL.search(label)]
    if len(odd_labels) > len(counts) / 3:
        return f"its labels are markup, code or dates, such as {odd_labels[0][:40]!r}"
    # Where nearly every label differs, the dataset's own checks call them identifiers.
    if _MANY_CLASSES < len(counts) <= len(labels) / 2:
        fractions = [label for label in counts if re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", label)]
        if len(fractions) > len(counts) / 2:
            return f"its {len(counts):,} labels are measurements, such as {fractions[0]!r}"
        lone = [label for label, count in counts.items() if count == 1]
        if len(lone) > len(counts) / 2:
            return (
                f"{len(lone):,} of its {len(counts):,} labels occur once, as {lone[0][:40]!r} does"
            )
    return None
