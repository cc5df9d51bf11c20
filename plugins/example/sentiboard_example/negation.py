from collections import Counter

import sentiboard

NEGATIONS = {"not", "n't", "no", "never"}
CLAUSE_ENDS = {",", ".", ";", "but"}


def marked_words(tokens: list[str]) -> Counter[str]:
    """Word counts, with a mark on each word between a negation and the clause's end."""
    counts: Counter[str] = Counter()
    negated = False
    for word in map(str.lower, tokens):
        if word in CLAUSE_ENDS:
            negated = False
        counts[f"not {word}" if negated else word] += 1
        if word in NEGATIONS:
            negated = True
    return counts


negation = sentiboard.features(marked_words, reads="tokens")
