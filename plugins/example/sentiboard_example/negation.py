from collections import Counter

import sentiboard


def marked_words(tokens: list[str]) -> Counter[str]:
    """Word counts, with a mark on each word between a negation and the clause's end."""
    counts: Counter[str] = Counter()
    negated = False
    for word in map(str.lower, tokens):
        negated &= word not in (",", ".", ";", "but")
        counts[f"not {word}" if negated else word] += 1
        negated |= word in ("not", "n't", "no", "never")
    return counts


negation = sentiboard.features(marked_words, reads="tokens")
