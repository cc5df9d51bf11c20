"""Whether scored examples are in English."""

import re

from sentiboard.reports.answers import ScoredSet

# Common in English, and hardly words in other languages. So not "a", "is", "no", "to" or "was".
_ENGLISH_WORDS = re.compile(
    r"\b(?:the|and|it|this|that|with|not|but|you|they|very|what|have|from|would|never|nothing)\b"
)
_LEAST_SHARE_OF_WORDS = 0.04
_LEAST_SHARE_WITH_BUT = 0.03
_SAMPLE = 2000  # texts


def is_english(scored: ScoredSet) -> bool:
    """Judged by the texts. If they were left out of a copy, by how many of them had "but"."""
    if scored.texts is None:
        with_but = scored.record.slices.get("but", [])
        return len(with_but) >= _LEAST_SHARE_WITH_BUT * len(scored.gold)
    texts = scored.texts.texts
    sample = " ".join(texts[:: max(1, len(texts) // _SAMPLE)]).lower()
    words = re.findall(r"\w+", sample)
    return len(_ENGLISH_WORDS.findall(sample)) > _LEAST_SHARE_OF_WORDS * len(words)
